import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { describeEvent, type SessionEvent } from '../../sdk/index.ts';
import { isStep } from '../../sdk/wording.ts';

const MAX_SHOWN = 1000;

function toneOf(event: SessionEvent): string {
  if (event.kind === 'error' || (event.kind === 'action' && !event.ok)) return 'bad';
  return event.kind;
}

function clockOf(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

export function Steps({ events }: { events: SessionEvent[] }): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [events]);

  function onScroll(): void {
    const box = scroller.current;
    if (box) isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
  }

  const startedAt = events[0]?.ts ?? 0;
  return (
    <aside class="steps card">
      <h2>Steps</h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard */}
      <div ref={scroller} role="log" aria-label="Steps" tabIndex={0} onScroll={onScroll}>
        <ol>
          {events
            .filter(isStep)
            .slice(-MAX_SHOWN)
            .map((event) => (
              <li key={event.seq} class={toneOf(event)}>
                <time>{clockOf(event.ts - startedAt)}</time>
                <span>{describeEvent(event)}</span>
              </li>
            ))}
        </ol>
      </div>
    </aside>
  );
}
