import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApiKey, KeyScope } from '../../protocol/account.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { WalletButtons } from '../sign-in/wallet-buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { DangerButton, Field, Form, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Empty, List, Notice, Problem } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';

const SCOPES: Record<KeyScope, string> = {
  read: 'See sessions and balances',
  hire: 'Hire, and drive sessions',
  wallet: 'Withdraw, and change caps',
  agents: 'Create and edit agents',
  diary: "Write agents' diaries",
  admin: 'Manage keys and sign-in',
};

function NewKey({ onMade }: { onMade(): void }): VNode {
  const [secret, setSecret] = useState<string>();
  async function make(read: ReadField, form: HTMLFormElement): Promise<void> {
    const scopes = new FormData(form).getAll('scope') as KeyScope[];
    if (scopes.length === 0) throw new Error('Choose at least one thing that the key may do.');
    const json = { name: read('name'), scopes, ttlS: Number(read('days')) * 86_400 || undefined };
    setSecret((await call('POST /api/keys', { json })).key);
    form.reset();
    onMade();
  }
  return (
    <Card title="New key">
      <Form submit="Create key" onSubmit={make}>
        <div class="halves">
          <Field label="Key name">
            <input name="name" required maxLength={100} autocomplete="off" />
          </Field>
          <Field label="Expires after, in days">
            <input name="days" type="number" min={1} max={3650} placeholder="Never" />
          </Field>
        </div>
        <fieldset class="thirds">
          <legend class="unseen">What it may do</legend>
          {Object.entries(SCOPES).map(([scope, meaning]) => (
            <label key={scope} class="check">
              <input type="checkbox" name="scope" value={scope} defaultChecked={scope === 'read' || scope === 'hire'} />
              <span>
                {scope} <span class="hint block">{meaning}</span>
              </span>
            </label>
          ))}
        </fieldset>
      </Form>
      {secret && <Notice tone="good">Copy it now. It is never shown again.</Notice>}
      {secret && <Copyable label="The new key" text={secret} />}
    </Card>
  );
}

function SignInWallets(): VNode {
  const { account, reload } = useVisitor();
  const attempt = useAttempt();
  return (
    <Card title="Wallets that sign in" hint="Whoever holds one of these has this whole account.">
      {account?.wallets.map((address) => (
        <div key={address} class="row spread">
          <code class="clip">{address}</code>
          <DangerButton
            label="Unlink"
            of={address}
            attempt={attempt}
            onConfirm={() => call('DELETE /api/me/wallets/:address', { address }).then(reload)}
          />
        </div>
      ))}
      <Problem error={attempt.error} />
      <WalletButtons label="Link a wallet" route="POST /api/me/wallets" />
    </Card>
  );
}

export function Keys(): VNode {
  const loaded = useLoaded(async () => (await call('GET /api/keys')).keys);
  const attempt = useAttempt();
  const row = ({ id, name, scopes, createdAt, expiresAt }: ApiKey): VNode => (
    <li key={id} class="row">
      <div class="grow">
        <strong class="clip block">{name ?? id}</strong>
        <span class="muted small">
          {scopes.join(', ')} · made {formatTime(createdAt)}
          {expiresAt && ` · expires ${formatTime(expiresAt)}`}
        </span>
      </div>
      <DangerButton
        label="Revoke"
        of={name ?? id}
        attempt={attempt}
        onConfirm={() => call('DELETE /api/keys/:keyId', { keyId: id }).then(loaded.reload)}
      />
    </li>
  );
  return (
    <>
      <Card
        title="API keys"
        hint="For the SDK, MCP and the command line. They spend from your wallet, under your caps."
      >
        <Problem error={attempt.error} />
        <List loaded={loaded} row={row} empty={<Empty title="You have no key yet" />} />
      </Card>
      <NewKey onMade={loaded.reload} />
      <SignInWallets />
    </>
  );
}
