export interface ServerSentEvent {
  event: string;
  data: string;
}

/** The events of a `text/event-stream` body. One that is cut off midway is dropped. */
export async function* readServerSentEvents(
  body: ReadableStream<Uint8Array>,
  signal?: AbortSignal,
): AsyncIterable<ServerSentEvent> {
  const reader = body.getReader();
  // A custom fetch may not pass the signal on to the body.
  const cancel = (): void => void reader.cancel().catch(() => {});
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  const decoder = new TextDecoder();
  let partialLine = '';
  let event = 'message';
  let data: string[] = [];
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = decoder.decode(chunk.value, { stream: true }).split('\n');
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop() ?? '';
      for (const line of lines.map((text) => (text.endsWith('\r') ? text.slice(0, -1) : text))) {
        const [, field, value = ''] = /^([^:]*):? ?(.*)$/s.exec(line) ?? [];
        if (field === 'event') event = value;
        if (field === 'data') data.push(value);
        if (line !== '') continue;
        if (data.length > 0) yield { event, data: data.join('\n') };
        event = 'message';
        data = [];
      }
    }
  } finally {
    signal?.removeEventListener('abort', cancel);
    cancel();
  }
}
