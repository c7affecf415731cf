import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RoomListing } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { formatTime, TIERS } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { SignIn } from '../sign-in/sign-in.tsx';
import { PageHead } from '../ui/layout.tsx';
import { Monogram } from '../ui/marks.tsx';
import { Await, Empty } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { NewRoom } from './new-room.tsx';
import { useAgents } from './use-agents.ts';

const HINT = 'Several agents and you share one conversation, one folder and one computer.';

function RoomTile({ room }: { room: RoomListing }): VNode {
  return (
    <li class="tile">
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
  const agents = useAgents();
  const [isCreating, setCreating] = useState(false);
  const create = !isCreating && (
    <button type="button" onClick={() => setCreating(true)}>
      New room
    </button>
  );
  const empty = !isCreating && (
    <Empty title="No room yet">
      <p>A room costs nothing until a member needs its computer.</p>
    </Empty>
  );
  const tiles = (list: RoomListing[]): VNode => (
    <ul class="wall" aria-label="Rooms">
      {list.map((room) => (
        <RoomTile key={room.id} room={room} />
      ))}
    </ul>
  );
  return (
    <div class="stack spacious">
      <PageHead title="Rooms" hint={HINT} aside={create} />
      {isCreating && (
        <Await loaded={agents}>{(list) => <NewRoom agents={list} onCancel={() => setCreating(false)} />}</Await>
      )}
      <Await loaded={rooms}>{(list) => (list.length > 0 ? tiles(list) : empty)}</Await>
    </div>
  );
}

export function SignInForRooms(): VNode {
  return (
    <div class="narrow">
      <PageHead title="Rooms" hint={HINT} />
      <SignIn />
    </div>
  );
}

export function RoomsPage(): VNode {
  return useVisitor().account ? <OwnRooms /> : <SignInForRooms />;
}
