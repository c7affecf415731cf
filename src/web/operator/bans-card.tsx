import type { VNode } from 'preact';
import type { Ban, BanKind } from '../../protocol/abuse.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { type Paged, useAttempt } from '../loading.ts';
import { DangerButton, Field, Form, Options, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Empty, List, Problem } from '../ui/states.tsx';

const KINDS: Record<BanKind, string> = { account: 'Account', wallet: 'Wallet', address: 'Network address' };

export function BansCard({ bans, onChange }: { bans: Paged<Ban>; onChange(): void }): VNode {
  const attempt = useAttempt();
  async function ban(read: ReadField, form: HTMLFormElement): Promise<void> {
    const json = { kind: read('kind') as BanKind, subject: read('subject') ?? '', reason: read('reason') };
    await call('POST /api/bans', { json });
    form.reset();
    onChange();
  }
  const row = ({ id, kind, subject, reason, createdAt }: Ban): VNode => (
    <li key={id} class="row">
      <div class="grow">
        <strong class="block">{subject}</strong>
        <span class="muted small">{[KINDS[kind], formatTime(createdAt), reason].filter(Boolean).join(' · ')}</span>
      </div>
      <DangerButton
        label="Unban"
        of={subject}
        attempt={attempt}
        onConfirm={() => call('DELETE /api/bans/:banId', { banId: id }).then(onChange)}
      />
    </li>
  );
  return (
    <Card title="Bans" hint="A ban kills their open sessions. They can still read receipts and empty their wallet.">
      <Problem error={attempt.error} />
      <List loaded={bans} row={row} empty={<Empty title="Nobody is banned" />} />
      <Form submit="Ban" onSubmit={ban}>
        <div class="halves">
          <Field label="What to ban">
            <select name="kind">
              <Options pairs={Object.entries(KINDS)} />
            </select>
          </Field>
          <Field label="Its id or address">
            <input name="subject" required maxLength={64} autocomplete="off" />
          </Field>
        </div>
        <Field label="Reason" hint="Optional. They are told this.">
          <input name="reason" maxLength={500} autocomplete="off" />
        </Field>
      </Form>
    </Card>
  );
}
