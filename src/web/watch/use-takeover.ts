import { useEffect, useRef, useState } from 'preact/hooks';
import { type Action, ApiError, type Observation, type SessionHandle } from '../../sdk/index.ts';

/** Each look also renews the grant. */
const LOOK_MS = 1000;

export interface Takeover {
  isHolding: boolean;
  /** Where the browser is. A person must be able to see which site they are typing into. */
  page: Observation | undefined;
  take(): void;
  handBack(): void;
  /** Actions are sent one at a time, in order. */
  send(action: Action): void;
}

export function useTakeover(session: SessionHandle, onProblem: (error: unknown) => void): Takeover {
  const [fence, setFence] = useState<number>();
  const [page, setPage] = useState<Observation>();
  const queue = useRef<Promise<unknown>>(Promise.resolve());

  const stopLooking = useRef(() => {});

  function fail(error: unknown): void {
    const code = error instanceof ApiError ? error.code : undefined;
    if (code === 'stale_fence' || code === 'session_ended') setFence(undefined);
    if (code !== 'session_ended' && code !== 'dialog_open') onProblem(error);
  }

  function enqueue(work: () => Promise<void>): void {
    queue.current = queue.current.then(work).catch(fail);
  }

  useEffect(() => {
    if (fence === undefined) return;
    const leaving = new AbortController();
    const { signal } = leaving;
    const look = (): void => {
      session.observe({ fence, maxChars: 500, signal }).then(setPage, (error) => signal.aborted || fail(error));
    };
    const timer = setInterval(look, LOOK_MS);
    look();
    stopLooking.current = () => {
      clearInterval(timer);
      leaving.abort();
    };
    return stopLooking.current;
  }, [fence]);

  return {
    isHolding: fence !== undefined,
    page,
    take: () => enqueue(async () => setFence(await session.takeOver())),
    handBack: () =>
      enqueue(async () => {
        stopLooking.current();
        setFence(undefined);
        if (fence !== undefined) await session.handBack(fence);
      }),
    send: (action) => enqueue(async () => setPage((await session.do(action, { fence })).observation)),
  };
}
