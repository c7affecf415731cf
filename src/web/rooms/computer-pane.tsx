import { h, type VNode } from 'preact';
import type { Room, RoomHandle } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { useAttempt } from '../loading.ts';
import { Embedded } from '../ui/elements.tsx';
import { Monogram } from '../ui/marks.tsx';
import { Empty, Problem } from '../ui/states.tsx';
import { actorName } from './names.ts';

/** As many as a stage has places for. */
const MAX_ON_STAGE = 8;

function Holder({ room }: { room: Room }): VNode {
  const { holder, waiting } = room.control;
  const name = holder && actorName(room, holder);
  const idle = room.sessionId ? 'The computer is free' : `The computer is ${room.isStarting ? 'starting' : 'off'}`;
  return (
    <div class="row wrap room-holder" role="status" aria-label="Who has the computer">
      {holder?.kind === 'agent' && name && <Monogram agent={{ id: holder.id, name }} />}
      <strong class="clip">{name ? `${name} has the computer` : idle}</strong>
      {room.needsHuman && <span class="badge warn">Needs a person</span>}
      {waiting.length > 0 && (
        <ol class="row wrap" aria-label="Waiting">
          <li class="muted">{holder?.kind === 'person' ? 'Paused:' : 'Waiting:'}</li>
          {waiting.map((actor, index) => (
            <li key={index} class="badge">
              <span class="clip">{`${index + 1}. ${actorName(room, actor)}`}</span>
            </li>
          ))}
        </ol>
      )}
    </div>
  );
}

function Screen({ room, sessionId, is3d }: { room: Room; sessionId: string; is3d: boolean }): VNode {
  if (!is3d) {
    const attributes = { 'session-id': sessionId, hide: 'header task steps control outcome instruct' };
    return <Embedded key="screen" tag="agent-session" attributes={attributes} />;
  }
  return (
    <Embedded key="3d" tag="agent-stage" attributes={{ 'session-id': sessionId, eager: '' }}>
      {room.members.slice(0, MAX_ON_STAGE).map(({ agentId }) => h('agent-3d', { key: agentId, 'agent-id': agentId }))}
    </Embedded>
  );
}

export function ComputerPane({ handle, room, is3d }: { handle: RoomHandle; room: Room; is3d: boolean }): VNode {
  const attempt = useAttempt();
  const { sessionId } = room;
  const start = (): Promise<void> => attempt.run(() => connect().startSession({ roomId: handle.id }));
  return (
    <section class="room-computer" aria-label="Computer">
      <Holder room={room} />
      <Problem error={attempt.error} />
      {sessionId ? (
        <Screen key={sessionId} room={room} sessionId={sessionId} is3d={is3d && room.members.length > 0} />
      ) : (
        <Empty title={room.isStarting ? 'Starting' : 'Nothing is being billed'}>
          <p>It starts when a member needs it, and ends after {room.limits.idleTimeoutS} s with nothing to do.</p>
          <button type="button" aria-busy={room.isStarting} onClick={start}>
            Start it now
          </button>
        </Empty>
      )}
    </section>
  );
}
