import { useCallback, useEffect, useRef, useState } from 'preact/hooks';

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

/** Loads one page of a list at a time, from a route whose answer has its rows in `field`. A new `key` starts again. */
export function usePaged<Field extends string, Page extends Record<Field, unknown[]> & { next?: string }>(
  field: Field,
  load: (cursor?: string) => Promise<Page>,
  key = '',
): Paged<Page[Field][number]> {
  const [position, setPosition] = useState({ key, cursors: [] as string[] });
  const cursors = position.key === key ? position.cursors : [];
  const { value, ...rest } = useLoaded(() => load(cursors.at(-1)), `${key} ${cursors.at(-1)}`);
  const next = value?.next;
  return {
    ...rest,
    value: value?.[field],
    number: cursors.length + 1,
    older: next && next !== cursors.at(-1) ? () => setPosition({ key, cursors: [...cursors, next] }) : undefined,
    newer: cursors.length > 0 ? () => setPosition({ key, cursors: cursors.slice(0, -1) }) : undefined,
  };
}

export interface Attempt {
  isBusy: boolean;
  error?: unknown;
  /** Does nothing while the last work is still under way. */
  run(work: () => unknown): Promise<void>;
  forgetError(): void;
}

/** Tracks work that a visitor sets going. `report` is given each failure, and undefined when the work starts again. */
export function useAttempt(report?: (error: unknown) => void): Attempt {
  const [state, setState] = useState<Pick<Attempt, 'isBusy' | 'error'>>({ isBusy: false });
  const isRunning = useRef(false);
  async function run(work: () => unknown): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    report?.(undefined);
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error });
      report?.(error);
    }
    isRunning.current = false;
  }
  return { ...state, run, forgetError: () => setState(({ isBusy }) => ({ isBusy })) };
}

export function useInterval(tick: () => void, ms: number): void {
  useEffect(() => {
    const timer = setInterval(tick, ms);
    return () => clearInterval(timer);
  }, []);
}

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), 1000);
  return now;
}
