import { h, type VNode } from 'preact';
import type { Room } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { Button } from '../ui/buttons.tsx';
import { Embedded, useIs3d } from '../ui/elements.tsx';
import { Monogram } from '../ui/marks.tsx';
import { Empty } from '../ui/states.tsx';
import { actorName } from './names.ts';

/** A stage has space for this many agents around one desk. */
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

function Screen({ room, sessionId }: { room: Room; sessionId: string }): VNode {
  if (!useIs3d() || room.members.length === 0) {
    const attributes = { 'session-id': sessionId, hide: 'header task steps control outcome instruct' };
    return <Embedded key="screen" tag="agent-session" attributes={attributes} />;
  }
  return (
    <Embedded key="3d" tag="agent-stage" attributes={{ 'session-id': sessionId, eager: '' }}>
      {room.members.slice(0, MAX_ON_STAGE).map(({ agentId }) => h('agent-3d', { key: agentId, 'agent-id': agentId }))}
    </Embedded>
  );
}

export function ComputerPane({ room }: { room: Room }): VNode {
  const { sessionId } = room;
  return (
    <section class="room-computer" aria-label="Computer">
      <Holder room={room} />
      {sessionId ? (
        <Screen key={sessionId} room={room} sessionId={sessionId} />
      ) : (
        <Empty title={room.isStarting ? 'Starting' : 'Nothing is being billed'}>
          <p>It starts when a member needs it, and ends after {room.limits.idleTimeoutS} s with nothing to do.</p>
          <Button
            label="Start it now"
            aria-busy={room.isStarting}
            onPress={() => connect().startSession({ roomId: room.id })}
          />
        </Empty>
      )}
    </section>
  );
}
