import type { VNode } from 'preact';
import type { SecretListing } from '../../protocol/stored-secret.ts';
import { call, listSecrets } from '../api.ts';
import { formatTime } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { DangerButton } from '../ui/buttons.tsx';
import { Check, Form, Input, type ReadField } from '../ui/forms.tsx';
import { Card, Item, ListCard } from '../ui/layout.tsx';
import { Empty } from '../ui/states.tsx';

/** People paste a whole address where a site is asked for. */
const toHost = (text: string): string => (/^https?:\/\//i.test(text) && URL.parse(text)?.hostname) || text;

export function Secrets(): VNode {
  const loaded = useLoaded(listSecrets);

  async function store(read: ReadField, form: HTMLFormElement): Promise<void> {
    const name = read('name') ?? '';
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error('A name has only letters, digits and _, as in SHOP_PASSWORD.');
    // A password may begin or end with a space, so it is not trimmed as other fields are.
    const value = String(new FormData(form).get('value'));
    const domains = (read('domains') ?? '')
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(toHost);
    await call('PUT /api/secrets/:name', { name, json: { ...(read('totp') ? { totp: value } : { value }), domains } });
    form.reset();
    loaded.reload();
  }

  const remove = (name: string) => call('DELETE /api/secrets/:name', { name }).then(loaded.reload);
  const row = ({ name, kind, domains, updatedAt }: SecretListing): VNode => {
    const where = domains.includes('*') ? 'on any site' : `on ${domains.join(', ')}`;
    const details = [`${kind === 'totp' ? 'One-time codes' : 'Typed'} ${where}`, `Saved ${formatTime(updatedAt)}`];
    return (
      <Item key={name} name={name} details={details}>
        <DangerButton label="Delete" of={name} onPress={() => remove(name)} />
      </Item>
    );
  };
  const empty = (
    <Empty title="No secret yet">
      <p>Store a password once. A hire or a playbook then names it, and no model sees it.</p>
    </Empty>
  );
  return (
    <>
      <ListCard
        title="Secrets"
        hint="Sealed under the server's key. Nobody can read one back."
        loaded={loaded}
        row={row}
        empty={empty}
      />
      <Card title="Store a secret" hint="It replaces any other of the same name.">
        <Form submit="Store" done="Stored." onSubmit={store}>
          <div class="thirds">
            <Input label="Name" name="name" required maxLength={64} placeholder="SHOP_PASSWORD" />
            <Input label="Value" name="value" type="password" autocomplete="new-password" required />
            <Input label="Sites where it may be typed" name="domains" required placeholder="shop.example" />
          </div>
          <Check
            name="totp"
            label="This is the seed of one-time codes"
            hint="The key that an authenticator app would be given."
          />
        </Form>
      </Card>
    </>
  );
}
