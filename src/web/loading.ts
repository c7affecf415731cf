import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { get } from './api.ts';

export interface Loaded<Value> {
  value?: Value;
  error?: unknown;
  reload(): void;
}

/** Loads when `key` changes, and on `reload`. An older answer never replaces a newer one. */
export function useLoaded<Value>(load: () => Promise<Value>, key: unknown = null): Loaded<Value> {
  const [state, setState] = useState<Omit<Loaded<Value>, 'reload'>>({});
  const asked = useRef(0);
  const shown = useRef(0);
  const reload = useCallback(() => {
    const requestNumber = ++asked.current;
    const show = (change: (last: typeof state) => typeof state): void => {
      if (requestNumber < shown.current) return;
      shown.current = requestNumber;
      setState(change);
    };
    load().then(
      (value) => show(() => ({ value })),
      (error) => show((last) => ({ ...last, error })),
    );
  }, [key]);
  useEffect(reload, [reload]);
  return { ...state, reload };
}

export interface Paged<Row> extends Loaded<Row[]> {
  number: number;
  older?: () => void;
  newer?: () => void;
}

/** One page of a list at a time. A new `key` goes back to the first. */
export function usePaged<Row>(
  load: (cursor?: string) => Promise<{ rows: Row[]; next?: string }>,
  key = '',
): Paged<Row> {
  const [position, setPosition] = useState({ key, cursors: [] as string[] });
  const cursors = position.key === key ? position.cursors : [];
  const { value, ...rest } = useLoaded(() => load(cursors.at(-1)), `${key} ${cursors.at(-1)}`);
  const next = value?.next;
  return {
    ...rest,
    value: value?.rows,
    number: cursors.length + 1,
    older: next && next !== cursors.at(-1) ? () => setPosition({ key, cursors: [...cursors, next] }) : undefined,
    newer: cursors.length > 0 ? () => setPosition({ key, cursors: cursors.slice(0, -1) }) : undefined,
  };
}

/** The pages of a route whose answer has its rows in `field`. */
export function useList<Row>(path: string, field: string, limit: number): Paged<Row> {
  return usePaged(async (cursor) => {
    const page = await get<Record<string, Row[]> & { next?: string }>(path, { cursor, limit });
    return { rows: page[field] ?? [], next: page.next };
  });
}

export interface Attempt {
  isBusy: boolean;
  error?: unknown;
  /** Does nothing while the last work is still under way. */
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The state of something that a visitor sets going. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<Omit<Attempt, 'run'>>({ isBusy: false });
  const isRunning = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error });
    }
    isRunning.current = false;
  }
  return { ...state, run };
}

/** The time, renewed each second. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
