import { useEffect, useState } from 'preact/hooks';
import type { Wall, WallPicture } from '../../protocol/wall.ts';
import { readServerSentEvents } from '../../sdk/server-sent-events.ts';

const RETRY_MS = 3000;

export interface WallState {
  wall?: Wall;
  /** Each session's id maps to a data URL. */
  pictures: Record<string, string>;
  isOffline: boolean;
}

type Change = (last: WallState) => WallState;

function withWall(wall: Wall): Change {
  const isShown = ([id]: [string, string]): boolean => wall.tiles.some((tile) => tile.id === id);
  return ({ pictures }) => ({
    wall,
    pictures: Object.fromEntries(Object.entries(pictures).filter(isShown)),
    isOffline: false,
  });
}

function withPicture({ id, data }: WallPicture): Change {
  return (last) => ({ ...last, pictures: { ...last.pictures, [id]: data } });
}

/** Follows the wall over one connection. `from` is the first tile that needs a picture. */
export function useWall(from: number): WallState {
  const [state, setState] = useState<WallState>({ pictures: {}, isOffline: false });
  const [retries, setRetries] = useState(0);
  useEffect(() => {
    const closing = new AbortController();
    let retry: number | undefined;
    async function follow(): Promise<void> {
      // Some tunnels hold the answer to a GET back until it ends.
      const { ok, body } = await fetch(`/api/live?from=${from}`, { method: 'POST', signal: closing.signal });
      if (!ok || !body) return;
      for await (const { event, data } of readServerSentEvents(body, closing.signal)) {
        if (event === 'wall') setState(withWall(JSON.parse(data)));
        if (event === 'picture') setState(withPicture(JSON.parse(data)));
      }
    }
    function tryAgain(): void {
      if (closing.signal.aborted) return;
      setState((last) => ({ ...last, isOffline: true }));
      retry = window.setTimeout(() => setRetries((count) => count + 1), RETRY_MS);
    }
    follow().then(tryAgain, tryAgain);
    return () => {
      closing.abort();
      clearTimeout(retry);
    };
  }, [from, retries]);
  return state;
}
