import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Room, RoomHandle } from '../../sdk/index.ts';
import { codeOf, connect } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Link, navigate } from '../navigation.tsx';
import { SignInPage } from '../sign-in/sign-in.tsx';
import { DangerButton } from '../ui/buttons.tsx';
import { ViewChoice } from '../ui/elements.tsx';
import { FilesCard } from '../ui/files.tsx';
import { PageHead } from '../ui/layout.tsx';
import { Await, NotFound, Notice, Problem } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { ComputerPane } from './computer-pane.tsx';
import { ComputersCard } from './computers-card.tsx';
import { Conversation } from './conversation.tsx';
import { MembersCard } from './members-card.tsx';
import { ROOMS_HINT } from './rooms-page.tsx';
import { SpendingCard } from './spending-card.tsx';
import { RECENT_MESSAGES, useRoom } from './use-room.ts';

const before = (seq: number): number => Math.max(0, seq - RECENT_MESSAGES);

function OpenRoom({ handle, first }: { handle: RoomHandle; first: Room }): VNode {
  const [after, setAfter] = useState(before(first.lastSeq));
  const { room, messages, isOffline, error } = useRoom(handle, first, after);
  if (codeOf(error) === 'not_found') return <NotFound title="There is no such room">It has been deleted.</NotFound>;
  const { holder } = room.control;
  const remove = (): Promise<void> => handle.delete().then(() => navigate('/rooms'));
  const showEarlier = after > 0 ? () => setAfter(before(after)) : undefined;
  return (
    <div class="stack spacious">
      <PageHead title={room.name} crumbs={<Link href="/rooms">Rooms</Link>} aside={<ViewChoice />} />
      <Problem error={error} />
      {isOffline && !error && <Notice tone="warn">The connection was lost. Trying again.</Notice>}
      <div class="room">
        <ComputerPane room={room} />
        <Conversation handle={handle} room={room} messages={messages} showEarlier={showEarlier} />
      </div>
      <div class="room-cards">
        <MembersCard handle={handle} room={room} />
        <FilesCard
          title="Shared folder"
          hint={holder && 'You can add files once nobody has the computer.'}
          empty="What members download or write stays here, from one computer to the next."
          handle={handle}
          path={`/api/rooms/${room.id}`}
          canAdd={!holder}
          version={`${room.lastSeq} ${room.sessionId} ${holder?.id}`}
        />
        <ComputersCard room={room} />
        <SpendingCard room={room} />
      </div>
      <div class="row wrap">
        <DangerButton label="Delete" of="this room" onPress={remove} />
        <span class="muted small">Deletes the room with its conversation and its folder. Receipts remain.</span>
      </div>
    </div>
  );
}

function OwnRoom({ id }: { id: string }): VNode {
  const handle = useMemo(() => connect().getRoom(id), [id]);
  const first = useLoaded(() => handle.info());
  const missing = <NotFound title="There is no such room">Only its owner can open a room.</NotFound>;
  return (
    <Await loaded={first} missing={missing}>
      {(room) => <OpenRoom handle={handle} first={room} />}
    </Await>
  );
}

export function RoomPage({ id }: { id: string }): VNode {
  return useVisitor().account ? <OwnRoom id={id} /> : <SignInPage title="Rooms" hint={ROOMS_HINT} />;
}
