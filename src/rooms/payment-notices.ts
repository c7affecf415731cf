import type { EventBody } from '../protocol/event.ts';

function describeStop(event: EventBody<'payment'>): string | undefined {
  const minute = `minute ${event.minute + 1}`;
  if (event.state === 'near_cap') return `The computer will stop before ${minute}. ${event.message}`;
  if (event.state === 'capped') return `A cap has stopped the computer before ${minute}.`;
  if (event.state === 'delayed') return `The computer waits, unbilled, for ${minute}. ${event.message}`;
  return event.state === 'failed' ? `The computer has stopped, because ${minute} was not paid.` : undefined;
}

/** A room's page shows no step log, so its conversation says when money will stop the computer, and when it has. */
export function announceStops(post: (text: string) => void): (event: EventBody<'payment'>) => void {
  let last: string | undefined;
  return (event) => {
    const text = describeStop(event);
    if (text && text !== last) post(text);
    last = text ?? last;
  };
}
