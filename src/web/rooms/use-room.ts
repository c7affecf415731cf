import { useEffect, useState } from 'preact/hooks';
import type { Room, RoomHandle, RoomMessage } from '../../sdk/index.ts';

/** Older messages are fetched only when asked for. */
export const RECENT_MESSAGES = 200;

export interface RoomState {
  room: Room;
  messages: RoomMessage[];
  isOffline: boolean;
  /** This is set once the stream has given up. */
  error?: unknown;
}

/** Follows the room and its messages after `after`, over one connection. */
export function useRoom(handle: RoomHandle, first: Room, after: number): RoomState {
  const [state, setState] = useState<RoomState>({ room: first, messages: [], isOffline: false });
  useEffect(() => {
    const closing = new AbortController();
    const { signal } = closing;
    const change = (changes: Partial<RoomState>): void => setState((last) => ({ ...last, ...changes }));
    async function follow(): Promise<void> {
      const messages: RoomMessage[] = [];
      const onReconnect = (): void => change({ isOffline: true });
      for await (const { event, data } of handle.stream({ after, signal, onReconnect })) {
        if (event === 'event') messages.push(data);
        // The room follows each run of messages, so a long history is drawn once.
        if (event === 'room') change({ room: data, messages: [...messages], isOffline: false });
      }
    }
    follow().catch((error) => signal.aborted || change({ error }));
    return () => closing.abort();
  }, [handle, after]);
  return state;
}
