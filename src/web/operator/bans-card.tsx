import type { VNode } from 'preact';
import type { Ban, BanKind } from '../../protocol/abuse.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import type { Paged } from '../loading.ts';
import { DangerButton } from '../ui/buttons.tsx';
import { Form, Input, type ReadField, Select } from '../ui/forms.tsx';
import { Item, ListCard } from '../ui/layout.tsx';

const KINDS: Record<BanKind, string> = { account: 'Account', wallet: 'Wallet', address: 'Network address' };

export function BansCard({ bans, onChange }: { bans: Paged<Ban>; onChange(): void }): VNode {
  async function ban(read: ReadField, form: HTMLFormElement): Promise<void> {
    const json = { kind: read('kind') as BanKind, subject: read('subject') ?? '', reason: read('reason') };
    await call('POST /api/bans', { json });
    form.reset();
    onChange();
  }
  const unban = (banId: string) => call('DELETE /api/bans/:banId', { banId }).then(onChange);
  const row = ({ id, kind, subject, reason, createdAt }: Ban): VNode => (
    <Item key={id} name={subject} details={[KINDS[kind], formatTime(createdAt), reason]}>
      <DangerButton label="Unban" of={subject} onPress={() => unban(id)} />
    </Item>
  );
  const hint = 'A ban kills their open sessions. They can still read receipts and empty their wallet.';
  return (
    <ListCard title="Bans" hint={hint} loaded={bans} row={row} empty="Nobody is banned.">
      <Form submit="Ban" onSubmit={ban}>
        <div class="halves">
          <Select label="What to ban" name="kind" options={Object.entries(KINDS)} />
          <Input label="Its id or address" name="subject" required maxLength={64} />
        </div>
        <Input label="Reason" hint="Optional. They are told this." name="reason" maxLength={500} />
      </Form>
    </ListCard>
  );
}
