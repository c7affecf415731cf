import { useEffect, useRef, useState } from 'preact/hooks';
import { type Action, ApiError, type Observation, type SessionHandle } from '../../sdk/index.ts';

const RENEW_MS = 5000;

export interface Takeover {
  isHolding: boolean;
  dialog: Observation['dialog'];
  take(): void;
  handBack(): void;
  /** Actions are sent one at a time, in order. */
  send(action: Action): void;
}

export function useTakeover(session: SessionHandle, onProblem: (error: unknown) => void): Takeover {
  const [fence, setFence] = useState<number>();
  const [dialog, setDialog] = useState<Observation['dialog']>();
  const queue = useRef<Promise<unknown>>(Promise.resolve());

  function fail(error: unknown): void {
    const code = error instanceof ApiError ? error.code : undefined;
    if (code === 'stale_fence' || code === 'session_ended') setFence(undefined);
    if (code === 'dialog_open') enqueue(async () => setDialog((await session.observe({ fence })).dialog));
    else if (code !== 'session_ended') onProblem(error);
  }

  function enqueue(work: () => Promise<void>): void {
    queue.current = queue.current.then(work).catch(fail);
  }

  useEffect(() => {
    if (fence === undefined) return;
    const timer = setInterval(() => session.takeOver({ fence }).catch(fail), RENEW_MS);
    return () => clearInterval(timer);
  }, [fence]);

  return {
    isHolding: fence !== undefined,
    dialog,
    take: () => enqueue(async () => setFence(await session.takeOver())),
    handBack: () =>
      enqueue(async () => {
        if (fence !== undefined) await session.handBack(fence);
        setFence(undefined);
      }),
    send: (action) => enqueue(async () => setDialog((await session.do(action, { fence })).observation.dialog)),
  };
}
