import type { NeedsHuman } from '../../protocol/control.ts';
import type { Outcome, Session } from '../../protocol/session.ts';

interface AboutJob {
  jobId: string;
  jobName: string;
  reason: string | null;
}

/** What a webhook is sent, and what an e-mail puts into words. `data` may hold more than is named here. */
export type Notice =
  | { type: 'session.needs_human'; data: { sessionId: string } & NeedsHuman }
  | {
      type: 'session.ended';
      data: { sessionId: string; outcome: Outcome } & Pick<Session, 'endReason' | 'error' | 'result'>;
    }
  | { type: 'batch.ended'; data: { batchId: string; name: string; outcome: Outcome; reason: string } }
  | { type: 'run.ended'; data: AboutJob & { runId: string; outcome: Outcome } }
  | { type: 'run.missed'; data: AboutJob & { runId: string; dueAt: string; count: number } }
  | { type: 'job.paused'; data: AboutJob & { cause: string } };
