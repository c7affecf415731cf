import { useEffect, useState } from 'preact/hooks';
import type { SessionEvent, SessionHandle, StreamFrame } from '../../sdk/index.ts';

export interface Streamed {
  frame: StreamFrame | undefined;
  events: SessionEvent[];
  link: 'open' | 'reconnecting' | 'lost';
}

export function useStream(session: SessionHandle, onEvent: (event: SessionEvent) => void): Streamed {
  const [frame, setFrame] = useState<StreamFrame>();
  const [events, setEvents] = useState<SessionEvent[]>([]);
  const [link, setLink] = useState<Streamed['link']>('open');

  useEffect(() => {
    const leaving = new AbortController();
    async function follow(): Promise<void> {
      const onReconnect = (): void => setLink('reconnecting');
      for await (const message of session.stream({ signal: leaving.signal, onReconnect })) {
        if (message.event === 'open') setLink('open');
        if (message.event === 'frame') setFrame(message.data);
        if (message.event !== 'event') continue;
        setEvents((earlier) => [...earlier, message.data]);
        onEvent(message.data);
      }
    }
    follow().catch(() => setLink('lost'));
    return () => leaving.abort();
  }, [session]);

  return { frame, events, link };
}
