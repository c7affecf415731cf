import { AgentComputerError } from '../base/errors.ts';
import type { Reply } from './reply.ts';

const MAX_UNFINISHED = 16;

/** What one tool call does. It may outlast that call, and be waited for by others. */
export interface Work {
  readonly tool: string;
  readonly cancel: AbortController;
  /** This never rejects: a failure is a reply too. */
  readonly finished: Promise<() => Reply>;
  isFinished: boolean;
  sessionId?: string;
  /** Progress goes to whichever call is waiting. */
  onProgress(message: string): void;
  /** Work that waits for a person has this, to say so with a link. */
  describeWait?: () => Promise<Reply>;
}

/** The work whose result the host has yet to collect, oldest first. */
export class UnfinishedWork {
  readonly #kept = new Set<Work>();

  /** Results that nobody came for make way. Work that still runs does not. */
  requireRoom(): void {
    if (this.#kept.size < MAX_UNFINISHED) return;
    const uncollected = [...this.#kept].find(({ isFinished }) => isFinished);
    const message = `${MAX_UNFINISHED} calls are unfinished. Wait for them with session_watch.`;
    if (!uncollected) throw new AgentComputerError('rate_limited', message);
    this.forget(uncollected);
  }

  keep(work: Work): void {
    this.#kept.add(work);
  }

  forget(work: Work): void {
    this.#kept.delete(work);
  }

  /** A request for a person stands while a later action runs, and that action then comes first. */
  find({ sessionId, tool }: { sessionId?: string | undefined; tool?: string }): Work | undefined {
    const found = [...this.#kept].filter(
      (work) => (!sessionId || work.sessionId === sessionId) && (!tool || work.tool === tool),
    );
    return found.find(({ describeWait }) => !describeWait) ?? found[0];
  }

  cancel(sessionId?: string): void {
    for (const work of this.#kept) {
      if (sessionId !== undefined && work.sessionId !== sessionId) continue;
      work.cancel.abort();
      this.forget(work);
    }
  }
}
