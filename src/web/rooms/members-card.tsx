import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Member } from '../../protocol/room.ts';
import type { Room, RoomHandle } from '../../sdk/index.ts';
import { call, listAgents } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Check, Form, optionsOf, type ReadField, Select } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Monogram } from '../ui/marks.tsx';

export function MembersCard({ handle, room }: { handle: RoomHandle; room: Room }): VNode {
  const [added, setAdded] = useState<Member & { token?: string }>();
  const isMember = (id: string): boolean => room.members.some(({ agentId }) => agentId === id);
  const others = useLoaded(listAgents).value?.filter(({ id }) => !isMember(id)) ?? [];

  async function add(read: ReadField): Promise<void> {
    setAdded(await handle.addMember({ agentId: read('agent') ?? '', outside: read('outside') !== undefined }));
  }
  const makeLead = (leadId: string) => call('PATCH /api/rooms/:id', { id: room.id, json: { leadId } });
  const row = ({ agentId, name, outside }: Member): VNode => (
    <li key={agentId} class="row wrap">
      <Monogram agent={{ id: agentId, name }} />
      <strong class="clip grow">{name}</strong>
      {outside && <span class="badge">Outside</span>}
      {agentId === room.leadId ? (
        <span class="badge">Lead</span>
      ) : (
        <Button label="Make lead" aria-label={`Make lead: ${name}`} onPress={() => makeLead(agentId)} />
      )}
      <DangerButton label="Remove" of={name} onPress={() => handle.removeMember(agentId)} />
    </li>
  );
  return (
    <Card title="Members">
      {room.members.length > 0 ? <ul class="rows">{room.members.map(row)}</ul> : <p class="muted">There are none.</p>}
      {added?.token && isMember(added.agentId) && (
        <>
          <p class="muted small">Give this token to {added.name}'s program. It is shown only now.</p>
          <Copyable label="Member's token" text={added.token} />
        </>
      )}
      {others.length > 0 && (
        <Form submit="Add" onSubmit={add}>
          <Select label="Another agent" name="agent" options={optionsOf(others)} />
          <Check label="My own program drives it" name="outside" />
        </Form>
      )}
    </Card>
  );
}
