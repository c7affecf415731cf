import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Room, RoomHandle } from '../../sdk/index.ts';
import { codeOf, connect } from '../api.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Link, navigate, useLocation, useTitle } from '../navigation.tsx';
import { ViewChoice } from '../ui/elements.tsx';
import { DangerButton } from '../ui/forms.tsx';
import { Await, NotFound, Notice, Problem } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { ComputerPane } from './computer-pane.tsx';
import { ComputersCard } from './computers-card.tsx';
import { Conversation } from './conversation.tsx';
import { FolderCard } from './folder-card.tsx';
import { MembersCard } from './members-card.tsx';
import { SignInForRooms } from './rooms-page.tsx';
import { RECENT_MESSAGES, useRoom } from './use-room.ts';

const before = (seq: number): number => Math.max(0, seq - RECENT_MESSAGES);

function OpenRoom({ handle, first }: { handle: RoomHandle; first: Room }): VNode {
  const [after, setAfter] = useState(before(first.lastSeq));
  const { room, messages, isOffline, error } = useRoom(handle, first, after);
  const is3d = useLocation().searchParams.get('view') === '3d';
  const attempt = useAttempt();
  useTitle(room.name);
  if (codeOf(error) === 'not_found') return <NotFound what="room">It has been deleted.</NotFound>;
  const remove = (): Promise<void> => handle.delete().then(() => navigate('/rooms'));
  const showEarlier = after > 0 ? () => setAfter(before(after)) : undefined;
  return (
    <div class="stack spacious">
      <div class="page-head theater-head room-head">
        <div class="grow">
          <p class="crumbs">
            <Link href="/rooms">Rooms</Link>
          </p>
          <h1>{room.name}</h1>
        </div>
        <ViewChoice is3d={is3d} />
      </div>
      <Problem error={error} />
      {isOffline && !error && <Notice tone="warn">The connection was lost. Trying again.</Notice>}
      <div class="room">
        <ComputerPane handle={handle} room={room} is3d={is3d} />
        <Conversation handle={handle} room={room} messages={messages} showEarlier={showEarlier} />
      </div>
      <div class="room-cards">
        <MembersCard handle={handle} room={room} />
        <FolderCard handle={handle} room={room} />
        <ComputersCard room={room} />
      </div>
      <Problem error={attempt.error} />
      <div class="row wrap">
        <DangerButton label="Delete" of="this room" attempt={attempt} onConfirm={remove} />
        <span class="muted small">Deletes the room with its conversation and its folder. Receipts remain.</span>
      </div>
    </div>
  );
}

function OwnRoom({ id }: { id: string }): VNode {
  const handle = useMemo(() => connect().getRoom(id), [id]);
  const first = useLoaded(() => handle.info());
  if (codeOf(first.error) === 'not_found') return <NotFound what="room">Only its owner can open a room.</NotFound>;
  return <Await loaded={first}>{(room) => <OpenRoom handle={handle} first={room} />}</Await>;
}

export function RoomPage({ id }: { id: string }): VNode {
  return useVisitor().account ? <OwnRoom id={id} /> : <SignInForRooms />;
}
