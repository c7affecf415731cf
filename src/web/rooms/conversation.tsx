import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RoomTurn } from '../../protocol/room.ts';
import type { Room, RoomHandle, RoomMessage } from '../../sdk/index.ts';
import { formatTime } from '../format.ts';
import { useAttempt } from '../loading.ts';
import { Button } from '../ui/buttons.tsx';
import { Monogram } from '../ui/marks.tsx';
import { Problem } from '../ui/states.tsx';
import { memberName } from './names.ts';

/** A reader who is further from the end than this is looking back, so new messages do not scroll the log. */
const FOLLOWING_PX = 80;

const DOING: Record<RoomTurn['state'], string> = {
  queued: 'waits for a turn',
  running: 'is working',
  waiting: 'waits for the computer',
  parked: 'is parked until the computer is free',
};

const SHORTFALLS: Partial<Record<NonNullable<RoomMessage['outcome']>, string>> = {
  failed: 'Not done',
  incomplete: 'Unfinished',
};

function Message({ room, message }: { room: Room; message: RoomMessage }): VNode {
  const { from, to, text, outcome, ts } = message;
  if (!from) return <p class={outcome === 'failed' ? 'room-notice bad' : 'room-notice'}>{text}</p>;
  const shortfall = outcome && SHORTFALLS[outcome];
  return (
    <div class={from.kind === 'person' ? 'room-message own' : 'room-message'}>
      <div class="room-byline">
        {from.kind !== 'person' && <Monogram agent={from} />}
        <strong class="clip">{from.kind === 'person' ? 'You' : from.name}</strong>
        {to.length > 0 && <span class="muted clip">to {to.map((id) => memberName(room, id)).join(', ')}</span>}
        {shortfall && <span class="badge warn">{shortfall}</span>}
        <span class="muted nowrap push">{formatTime(new Date(ts).toISOString())}</span>
      </div>
      <p>{text}</p>
    </div>
  );
}

function Composer({ handle, room }: { handle: RoomHandle; room: Room }): VNode {
  const [text, setText] = useState('');
  const field = useRef<HTMLTextAreaElement>(null);
  const attempt = useAttempt();

  function submit(event: Event): void {
    event.preventDefault();
    if (!text.trim()) return;
    // What was typed while it was being sent is kept.
    attempt.run(() => handle.send(text).then(() => setText((now) => now.replace(text, ''))));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) submit(event);
  }
  function mention(name: string): void {
    setText((now) => `${now.trimEnd()} @${name} `.trimStart());
    field.current?.focus();
  }
  return (
    <form class="room-composer" onSubmit={submit}>
      <Problem error={attempt.error} />
      <textarea
        ref={field}
        aria-label="Message"
        rows={2}
        maxLength={20_000}
        placeholder={
          room.leadId ? `Write to ${memberName(room, room.leadId)}, or mention someone` : 'Add a member first'
        }
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="row wrap">
        {room.members.map(({ agentId, name }) => (
          <button key={agentId} type="button" class="room-mention" onClick={() => mention(name)}>
            <span class="clip">@{name}</span>
          </button>
        ))}
        <button type="submit" class="primary push" aria-busy={attempt.isBusy}>
          Send
        </button>
      </div>
    </form>
  );
}

interface Props {
  handle: RoomHandle;
  room: Room;
  messages: RoomMessage[];
  /** This is set only while there are messages before these. */
  showEarlier: (() => void) | undefined;
}

export function Conversation({ handle, room, messages, showEarlier }: Props): VNode {
  const log = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) log.current?.scrollTo(0, log.current.scrollHeight);
  }, [messages.length, room.turns.length]);
  function onScroll({ currentTarget: box }: { currentTarget: HTMLElement }): void {
    isFollowing.current = box.scrollHeight - box.scrollTop - box.clientHeight < FOLLOWING_PX;
  }

  const pending = ({ id, agentId, state }: RoomTurn): VNode => {
    const name = memberName(room, agentId);
    return (
      <div key={id} class="row wrap room-turn">
        <Monogram agent={{ id: agentId, name }} />
        <span class="muted grow">{`${name} ${DOING[state]}`}</span>
        <Button label="Cancel" aria-label={`Cancel ${name}'s turn`} onPress={() => handle.cancelTurn(id)} />
      </div>
    );
  };
  return (
    <section class="room-talk" aria-label="Conversation">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <div ref={log} class="room-log" role="log" aria-label="Messages" tabIndex={0} onScroll={onScroll}>
        {showEarlier && <Button label="Show earlier messages" onPress={showEarlier} />}
        {room.lastSeq === 0 && <p class="room-notice">Say what you want done. Members can hand work to one another.</p>}
        {messages.map((message) => (
          <Message key={message.seq} room={room} message={message} />
        ))}
        {room.turns.map(pending)}
      </div>
      <Composer handle={handle} room={room} />
    </section>
  );
}
