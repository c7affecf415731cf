export interface ServerSentEvent {
  event: string;
  data: string;
}

/** The events of a `text/event-stream` body. One that is cut off midway is dropped. Give each stream its own signal. */
export async function* readServerSentEvents(
  body: ReadableStream<Uint8Array>,
  signal?: AbortSignal,
): AsyncIterable<ServerSentEvent> {
  const reader = body.getReader();
  // Cancelling rejects only when the body has already failed, which `read` reports.
  const cancel = (): void => void reader.cancel().catch(() => {});
  // A custom fetch may not pass the signal on to the body.
  signal?.addEventListener('abort', cancel);
  const decoder = new TextDecoder();
  let partialLine = '';
  let event = 'message';
  let data = '';
  try {
    while (!signal?.aborted) {
      const chunk = await reader.read();
      if (chunk.done) return;
      const lines = decoder.decode(chunk.value, { stream: true }).split('\n');
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop() ?? '';
      for (const line of lines) {
        const [text, field, value] = /^([^:\r]*):? ?([^\r]*)/.exec(line) as string[];
        if (field === 'event') event = value as string;
        if (field === 'data') data += `\n${value}`;
        if (text) continue;
        if (data) yield { event, data: data.slice(1) };
        event = 'message';
        data = '';
      }
      // The largest frame is 22 million characters of base64.
      if ((partialLine + data).length > 30_000_000) throw new Error('An event is too large.');
    }
  } finally {
    cancel();
  }
}
