import { createParser, type EventSourceMessage } from 'eventsource-parser';

/** The largest frame is 22 million characters of base64. */
const MAX_EVENT_CHARS = 30_000_000;

/** Yields the events of a `text/event-stream` body, and drops one that is cut off. Give each stream its own signal. */
export async function* readServerSentEvents(
  body: ReadableStream<Uint8Array>,
  signal?: AbortSignal,
): AsyncIterable<EventSourceMessage> {
  const reader = body.getReader();
  // Cancelling rejects only when the body has already failed, which `read` reports.
  const cancel = (): void => void reader.cancel().catch(() => {});
  // A custom fetch may not pass the signal on to the body.
  signal?.addEventListener('abort', cancel);
  const decoder = new TextDecoder();
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: MAX_EVENT_CHARS,
    onEvent: (event) => events.push(event),
    // The parser's other errors are fields that the standard says to skip.
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') throw new Error('An event is too large.');
    },
  });
  try {
    while (!signal?.aborted) {
      const chunk = await reader.read();
      if (chunk.done) return;
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* events.splice(0);
    }
  } finally {
    cancel();
  }
}
