import { useEffect, useState } from 'preact/hooks';
import type { Wall, WallPicture } from '../../protocol/wall.ts';

const RETRY_MS = 3000;

export interface WallState {
  wall?: Wall;
  /** Each session's id maps to a data URL. */
  pictures: Record<string, string>;
  isOffline: boolean;
}

/** Follows the wall over one connection. `from` is the first tile that needs a picture. */
export function useWall(from: number): WallState {
  const [state, setState] = useState<WallState>({ pictures: {}, isOffline: false });
  const [retries, setRetries] = useState(0);
  useEffect(() => {
    const source = new EventSource(`/api/live?from=${from}`);
    let retry: number | undefined;
    source.addEventListener('wall', ({ data }) => {
      const wall: Wall = JSON.parse(data);
      const isShown = ([id]: [string, string]): boolean => wall.tiles.some((tile) => tile.id === id);
      setState(({ pictures }) => ({
        wall,
        pictures: Object.fromEntries(Object.entries(pictures).filter(isShown)),
        isOffline: false,
      }));
    });
    source.addEventListener('picture', (event) => {
      const { id, data }: WallPicture = JSON.parse(event.data);
      setState((last) => ({ ...last, pictures: { ...last.pictures, [id]: data } }));
    });
    // EventSource gives up for good on an error status, such as a proxy's while the server restarts, so we retry.
    source.addEventListener('error', () => {
      source.close();
      setState((last) => ({ ...last, isOffline: true }));
      retry = window.setTimeout(() => setRetries((count) => count + 1), RETRY_MS);
    });
    return () => {
      source.close();
      clearTimeout(retry);
    };
  }, [from, retries]);
  return state;
}
