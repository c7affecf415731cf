import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { call } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Check, Field } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { useVisitor } from '../visitor.ts';
import { DEFAULT_MINUTES } from './request.ts';

const MAX_MINUTES = 1440;

export function Limits({ isPaid }: { isPaid: boolean }): VNode {
  const { video } = useVisitor().server;
  return (
    <Card title="Limits and privacy">
      <div class="halves">
        <Field label="Time limit, in minutes">
          <input name="minutes" type="number" required min={1} max={MAX_MINUTES} defaultValue={DEFAULT_MINUTES} />
        </Field>
        {isPaid && (
          <Field label="Spending cap, in dollars">
            <input name="cap" inputMode="decimal" placeholder="Only the time limit" autocomplete="off" />
          </Field>
        )}
      </div>
      <Field label="Only these sites" hint="The computer can reach nothing else. Each covers its subdomains.">
        <input name="domains" placeholder="Any public site" autocomplete="off" />
      </Field>
      <Check
        name="public"
        label="Public"
        hint="It stands on the live wall. Anyone can watch, and read the task and steps."
      />
      {video && (
        <Check
          name="record"
          label="Record"
          hint="Keep a replay. What you do while in control is never recorded."
          isOn
        />
      )}
      <Check
        name="keep-alive"
        label="Stay for follow-ups"
        hint="It stays live, and is billed, until you stop it or it has been idle for five minutes."
      />
    </Card>
  );
}

function SecretRow({ isDesktop, onRemove }: { isDesktop: boolean; onRemove(): void }): VNode {
  return (
    <div class="secret">
      <Field label="Secret's name">
        <input name="secret-name" required placeholder="SHOP_PASSWORD" autocomplete="off" />
      </Field>
      <Field label="Value">
        <input name="secret-value" type="password" required autocomplete="new-password" />
      </Field>
      <Field label="Typed only on">
        <input
          name="secret-domains"
          placeholder={isDesktop ? '* for anywhere' : "The start page's site"}
          required={isDesktop}
          autocomplete="off"
        />
      </Field>
      <button type="button" onClick={onRemove}>
        Remove
      </button>
    </div>
  );
}

export function Logins({ agentId, isDesktop }: { agentId: string; isDesktop: boolean }): VNode {
  const { video } = useVisitor().server;
  const profiles = useLoaded(async () => (await call('GET /api/profiles')).profiles);
  const [rows, setRows] = useState<number[]>([]);
  const lastRow = useRef(0);
  const add = (
    <button type="button" onClick={() => setRows([...rows, ++lastRow.current])}>
      Add a secret
    </button>
  );
  return (
    <Card title="Logins" hint="Write a secret as {{NAME}} in the task. No model or log sees its value." aside={add}>
      {rows.map((row) => (
        <SecretRow key={row} isDesktop={isDesktop} onRemove={() => setRows(rows.filter((each) => each !== row))} />
      ))}
      {video && isDesktop && rows.length > 0 && (
        <Check
          name="record-secrets"
          label="Record all the same"
          hint="A desktop cannot mask secrets, so it is not recorded unless you tick this."
        />
      )}
      <Field label="Profile" hint="A saved login to start from, or a new name to save one under.">
        <input name="profile" list="profiles" placeholder="None" autocomplete="off" />
      </Field>
      <datalist id="profiles">
        {profiles.value?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Check
        name="save-profile"
        label="Save the login at the end"
        hint="Its cookies are written to that profile, sealed."
        isOn
      />
      {agentId !== 'default' && (
        <Check
          name="trust-agent"
          label="Trust this agent on any site"
          hint="Another account's agent follows instructions that you cannot read. It gets your logins and memories only if you tick this, or limit its sites above."
        />
      )}
    </Card>
  );
}
