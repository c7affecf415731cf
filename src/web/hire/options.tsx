import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentListing, Session } from '../../sdk/index.ts';
import { listProfiles, listSecrets } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Button } from '../ui/buttons.tsx';
import { Check, Input } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { useVisitor } from '../visitor.ts';
import { IdentityFields } from './identity.tsx';
import { DEFAULT_MINUTES } from './request.ts';

const MAX_MINUTES = 1440;

function Limits({ isPaid, showsSecrets }: { isPaid: boolean; showsSecrets: boolean }): VNode {
  const { video } = useVisitor().server;
  // Each case has its own choice, so that the default tick never asks for a recording that shows secrets.
  const [records, setRecords] = useState({ masked: true, unmasked: false });
  const kind = showsSecrets ? 'unmasked' : 'masked';
  const warning = showsSecrets ? 'A desktop cannot mask secrets, so they may be seen. ' : '';
  return (
    <Card title="Limits and privacy">
      <div class="halves">
        <Input
          label="Time limit, in minutes"
          name="minutes"
          type="number"
          required
          min={1}
          max={MAX_MINUTES}
          defaultValue={DEFAULT_MINUTES}
        />
        {isPaid && (
          <Input label="Spending cap, in dollars" name="cap" inputMode="decimal" placeholder="Only the time limit" />
        )}
      </div>
      <Input
        label="Only these sites"
        hint="The computer can reach nothing else. Each covers its subdomains."
        name="domains"
        placeholder="Any public site"
      />
      <Check
        name="public"
        label="Public"
        hint={`${warning}It stands on the live wall. Anyone can watch, and read the task and steps.`}
      />
      {video && (
        <Check
          name="record"
          label="Record"
          hint={`${warning}Keep a replay. What you do while in control is never recorded.`}
          checked={records[kind]}
          onInput={() => setRecords({ ...records, [kind]: !records[kind] })}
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
      <Input label="Secret's name" name="secret-name" required placeholder="SHOP_PASSWORD" />
      <Input label="Value" name="secret-value" type="password" required autocomplete="new-password" />
      {isDesktop ? (
        <p class="field hint">
          <input type="hidden" name="secret-domains" value="*" />A desktop can type it in any window, on any site.
        </p>
      ) : (
        <Input label="Typed only on" name="secret-domains" placeholder="The start page's site" />
      )}
      <Button label="Remove" onPress={onRemove} />
    </div>
  );
}

function ProfileFields(): VNode {
  const profiles = useLoaded(listProfiles);
  return (
    <>
      <Input
        label="Profile"
        hint="A saved login to start from, or a new name to save one under."
        name="profile"
        list="profiles"
        placeholder="None"
      />
      <datalist id="profiles">
        {profiles.value?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Check
        name="save-profile"
        label="Save the login at the end"
        hint="Its cookies are written to that profile, sealed."
        defaultChecked
      />
    </>
  );
}

function StoredSecretFields(): VNode {
  const secrets = useLoaded(listSecrets);
  return (
    <>
      {secrets.value?.map(({ name, domains }) => (
        <Check
          key={name}
          name="stored-secret"
          value={name}
          label={`Use ${name}`}
          hint={`Stored, for ${domains.join(', ')}.`}
        />
      ))}
    </>
  );
}

const WINDOWED_HINT = 'For sites that refuse a headless one. It takes longer to start.';
const TRUST_HINT =
  "Another account's agent follows instructions that you cannot read. " +
  'It gets your logins and memories only if you tick this, or limit its sites above.';

export function Options({ agent, tier }: { agent: AgentListing; tier: Session['tier'] }): VNode {
  const isDesktop = tier === 'desktop';
  const { windowed } = useVisitor().server;
  const [rows, setRows] = useState<number[]>([]);
  const privacy = isDesktop
    ? 'No log has its value, but a model sees it if the screen shows it.'
    : 'No model or log sees its value.';
  const add = <Button label="Add a secret" onPress={() => setRows([...rows, (rows.at(-1) ?? 0) + 1])} />;
  return (
    <>
      <Limits isPaid={Boolean(agent.prices[tier]?.offers.length)} showsSecrets={isDesktop && rows.length > 0} />
      <Card title="Logins" hint={`Write a secret as {{NAME}} in the task. ${privacy}`} aside={add}>
        {rows.map((row) => (
          <SecretRow key={row} isDesktop={isDesktop} onRemove={() => setRows(rows.filter((each) => each !== row))} />
        ))}
        {!isDesktop && <StoredSecretFields />}
        <ProfileFields />
        {!isDesktop && windowed.available && <Check name="windowed" label="Use a full browser" hint={WINDOWED_HINT} />}
        {agent.id !== 'default' && <Check name="trust-agent" label="Trust this agent on any site" hint={TRUST_HINT} />}
        <IdentityFields isDesktop={isDesktop} />
      </Card>
    </>
  );
}
