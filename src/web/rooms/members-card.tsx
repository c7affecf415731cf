import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Member } from '../../protocol/room.ts';
import type { Room, RoomHandle } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { useAttempt } from '../loading.ts';
import { Copyable } from '../ui/copying.tsx';
import { DangerButton, Field, Form, Options, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Monogram } from '../ui/marks.tsx';
import { Problem } from '../ui/states.tsx';
import { useAgents } from './use-agents.ts';

export function MembersCard({ handle, room }: { handle: RoomHandle; room: Room }): VNode {
  const attempt = useAttempt();
  const [added, setAdded] = useState<Member & { token?: string }>();
  const isMember = (id: string): boolean => room.members.some(({ agentId }) => agentId === id);
  const others = useAgents().value?.filter(({ id }) => !isMember(id)) ?? [];

  async function add(read: ReadField): Promise<void> {
    setAdded(await handle.addMember({ agentId: read('agent') ?? '', outside: read('outside') !== undefined }));
  }
  const row = ({ agentId, name, outside }: Member): VNode => (
    <li key={agentId} class="row wrap">
      <Monogram agent={{ id: agentId, name }} />
      <strong class="clip grow">{name}</strong>
      {outside && <span class="badge">Outside</span>}
      {agentId === room.leadId ? (
        <span class="badge">Lead</span>
      ) : (
        <button
          type="button"
          aria-label={`Make lead: ${name}`}
          onClick={() => attempt.run(() => call('PATCH /api/rooms/:id', { id: room.id, json: { leadId: agentId } }))}
        >
          Make lead
        </button>
      )}
      <DangerButton label="Remove" of={name} attempt={attempt} onConfirm={() => handle.removeMember(agentId)} />
    </li>
  );
  return (
    <Card title="Members">
      <Problem error={attempt.error} />
      {room.members.length > 0 ? <ul class="rows">{room.members.map(row)}</ul> : <p class="muted">There are none.</p>}
      {added?.token && isMember(added.agentId) && (
        <>
          <p class="muted small">Give this token to {added.name}'s program. It is shown only now.</p>
          <Copyable label="Member's token" text={added.token} />
        </>
      )}
      {others.length > 0 && (
        <Form submit="Add" onSubmit={add}>
          <Field label="Another agent">
            <select name="agent">
              <Options pairs={others.map(({ id, name }) => [id, name])} />
            </select>
          </Field>
          <label class="check">
            <input type="checkbox" name="outside" />
            My own program drives it
          </label>
        </Form>
      )}
    </Card>
  );
}
