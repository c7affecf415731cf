import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApiKey, KeyScope } from '../../protocol/account.ts';
import { call } from '../api.ts';
import { describeLifetime } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { WalletButtons } from '../sign-in/wallet-buttons.tsx';
import { DangerButton } from '../ui/buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Check, Form, Input, type ReadField } from '../ui/forms.tsx';
import { Card, Item, ListCard } from '../ui/layout.tsx';
import { Empty, Notice } from '../ui/states.tsx';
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
          <Input label="Key name" name="name" required maxLength={100} />
          <Input label="Expires after, in days" name="days" type="number" min={1} max={3650} placeholder="Never" />
        </div>
        <fieldset class="thirds">
          <legend class="unseen">What it may do</legend>
          {Object.entries(SCOPES).map(([scope, meaning]) => (
            <Check
              key={scope}
              label={scope}
              hint={meaning}
              name="scope"
              value={scope}
              defaultChecked={scope === 'read' || scope === 'hire'}
            />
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
  return (
    <Card title="Wallets that sign in" hint="Whoever holds one of these has this whole account.">
      {account?.wallets.map((address) => (
        <div key={address} class="row spread">
          <code class="clip">{address}</code>
          <DangerButton
            label="Unlink"
            of={address}
            onPress={() => call('DELETE /api/me/wallets/:address', { address }).then(reload)}
          />
        </div>
      ))}
      <WalletButtons label="Link a wallet" route="POST /api/me/wallets" />
    </Card>
  );
}

export function Keys(): VNode {
  const loaded = useLoaded(async () => (await call('GET /api/keys')).keys);
  const revoke = (keyId: string) => call('DELETE /api/keys/:keyId', { keyId }).then(loaded.reload);
  const row = ({ id, name, scopes, ...key }: ApiKey): VNode => (
    <Item key={id} name={name ?? id} details={[scopes.join(', '), ...describeLifetime(key)]}>
      <DangerButton label="Revoke" of={name ?? id} onPress={() => revoke(id)} />
    </Item>
  );
  return (
    <>
      <ListCard
        title="API keys"
        hint="For the SDK, MCP and the command line. They spend from your wallet, under your caps."
        loaded={loaded}
        row={row}
        empty={<Empty title="You have no key yet" />}
      />
      <NewKey onMade={loaded.reload} />
      <SignInWallets />
    </>
  );
}
