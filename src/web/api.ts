import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { AgentComputer } from '../sdk/index.ts';

/** With no token, the sign-in cookie speaks for the visitor. */
export function connect(token?: string): AgentComputer {
  return new AgentComputer({ url: location.origin, apiKey: token });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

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
    const turn = ++asked.current;
    const show = (change: (last: typeof state) => typeof state): void => {
      if (turn < shown.current) return;
      shown.current = turn;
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
