import type { ComponentChildren, VNode } from 'preact';
import { parseDollars } from '../hire/request.ts';
import { Form, Input, type ReadField } from './forms.tsx';

interface Props {
  label: string;
  maxSpendUsd: string | null;
  onSave(maxSpendUsd: string | null, read: ReadField): Promise<unknown>;
  children?: ComponentChildren;
}

/** Changes the spending cap of a session or a room while it runs. An empty field removes the cap. */
export function CapForm({ label, maxSpendUsd, onSave, children }: Props): VNode {
  return (
    <Form
      submit="Change the cap"
      done="Changed"
      onSubmit={async (read) => onSave(parseDollars(read('cap')) ?? null, read)}
    >
      <Input
        label={label}
        name="cap"
        inputMode="decimal"
        defaultValue={maxSpendUsd ?? ''}
        placeholder="Only the time limit"
      />
      {children}
    </Form>
  );
}
