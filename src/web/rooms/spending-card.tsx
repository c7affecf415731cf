import type { VNode } from 'preact';
import type { Room } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { parseDollars } from '../hire/request.ts';
import { CapForm } from '../ui/cap-form.tsx';
import { Input, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';

export function SpendingCard({ room }: { room: Room }): VNode {
  const save = (maxSpendUsd: string | null, read: ReadField) =>
    call('PATCH /api/rooms/:id', {
      id: room.id,
      json: { maxSpendUsd, maxPriceUsd: parseDollars(read('price')) ?? null },
    });
  return (
    <Card title="Spending" hint="A new cap also holds for the computer that is running.">
      <CapForm label="Most to spend on each computer, in dollars" maxSpendUsd={room.maxSpendUsd} onSave={save}>
        <Input
          label="Most to pay for a minute, in dollars"
          name="price"
          inputMode="decimal"
          defaultValue={room.maxPriceUsd ?? ''}
          placeholder="Any price"
        />
      </CapForm>
    </Card>
  );
}
