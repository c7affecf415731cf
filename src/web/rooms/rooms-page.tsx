import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RoomListing } from '../../sdk/index.ts';
import { connect, listAgents } from '../api.ts';
import { formatTime, TIERS } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { SignInPage } from '../sign-in/sign-in.tsx';
import { Button } from '../ui/buttons.tsx';
import { PageHead } from '../ui/layout.tsx';
import { Monogram } from '../ui/marks.tsx';
import { Await, Empty, List } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { NewRoom } from './new-room.tsx';

export const ROOMS_HINT = 'Several agents and you share one conversation, one folder and one computer.';

function tile(room: RoomListing): VNode {
  return (
    <li key={room.id} class="tile">
      <Link href={`/rooms/${room.id}`} class="agent-tile">
        <span class="row spread">
          <span class="strong clip">{room.name}</span>
          {room.sessionId && <span class="badge live">Live</span>}
        </span>
        <span class="row wrap grow room-faces">
          {room.members.map(({ agentId: id, name }) => (
            <span key={id} class="room-face">
              <Monogram agent={{ id, name }} />
              <span class="clip">{name}</span>
            </span>
          ))}
        </span>
        <span class="muted small">{`${TIERS[room.tier]} · ${formatTime(room.createdAt)}`}</span>
      </Link>
    </li>
  );
}

function OwnRooms(): VNode {
  const rooms = useLoaded(() => connect().listRooms());
  const agents = useLoaded(listAgents);
  const [isCreating, setCreating] = useState(false);
  const create = !isCreating && <Button label="New room" onPress={() => setCreating(true)} />;
  const empty = !isCreating && (
    <Empty title="No room yet">
      <p>A room costs nothing until a member needs its computer.</p>
    </Empty>
  );
  return (
    <div class="stack spacious">
      <PageHead title="Rooms" hint={ROOMS_HINT} aside={create} />
      {isCreating && (
        <Await loaded={agents}>{(list) => <NewRoom agents={list} onCancel={() => setCreating(false)} />}</Await>
      )}
      <List loaded={rooms} row={tile} empty={empty} class="wall" label="Rooms" />
    </div>
  );
}

export function RoomsPage(): VNode {
  return useVisitor().account ? <OwnRooms /> : <SignInPage title="Rooms" hint={ROOMS_HINT} />;
}
