import { describeEntry, type RequestEntry } from '../../protocol/page-log.ts';
import type { Failure } from '../../protocol/result.ts';
import type { RunContext } from '../run-context.ts';
import { type Answer, isWrite, type Submits } from './submits.ts';

const TIMEOUT_STATUSES = [408, 504, 524];

export type Cause = Pick<Failure, 'kind' | 'reason'>;

function isUnanswered({ status, error }: RequestEntry): boolean {
  return status === undefined && error === undefined;
}

/** A page may hold a reading request open for news, so only a page load or a write counts as late. */
export function findLate({ requests }: Answer): RequestEntry | undefined {
  return requests.find(
    (request) =>
      (isWrite(request) || request.type === 'document') &&
      (isUnanswered(request) ||
        TIMEOUT_STATUSES.includes(request.status ?? 0) ||
        /TIMED_OUT/.test(request.error ?? '')),
  );
}

/** A write that broke down may have been carried out all the same, whatever the page then says. */
export function findBroken({ requests }: Answer): RequestEntry | undefined {
  return requests.find((request) => isWrite(request) && ((request.status ?? 0) >= 500 || request.error !== undefined));
}

/** Looks for why a step failed, which is often what the app made of the submit before it. */
export async function diagnose(seen: Cause, submits: Submits, run: RunContext): Promise<Cause> {
  if (seen.kind !== 'changed' && seen.kind !== 'unconfirmed') return seen;
  const obstacle = run.obstacles.latest?.kind;
  if (obstacle === 'challenge' || obstacle === 'block') return { ...seen, kind: 'blocked' };
  const answer = await submits.readAnswer(run);
  const late = answer && findLate(answer);
  if (late) return { kind: 'slow', reason: `${seen.reason} The app was slow: ${describeEntry(late)}.` };
  const broken = answer && findBroken(answer);
  if (broken) return { kind: 'unconfirmed', reason: `${seen.reason} The app failed: ${describeEntry(broken)}.` };
  if (answer?.refusal) {
    submits.refute();
    return { kind: 'refused', reason: `${seen.reason} The app refused it: ${answer.refusal}.` };
  }
  return obstacle === 'sign_in' || obstacle === 'login_expired' ? { ...seen, kind: 'login_expired' } : seen;
}
