import { isWrite } from '../../guard/writing-requests.ts';
import type { RequestEntry } from '../../protocol/page-log.ts';
import type { Failure } from '../../protocol/result.ts';
import { type RunContext, readPage } from '../run-context.ts';
import { showsSignInForm } from './sign-in-forms.ts';
import { type Answer, hasSucceeded, type Submits } from './submits.ts';

const TIMEOUT_STATUSES = [408, 504, 524];
/** The computer's own words for a page that does not come. */
const SLOW_PAGE = /has not arrived|did not (answer|arrive)|not responding|timed out|TIMED_OUT|took too long/i;

export const REFUSED_SIGN_IN = 'The app did not accept the sign-in.';

export type Cause = Pick<Failure, 'kind' | 'reason' | 'alert'>;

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
  const writes = requests.filter(isWrite);
  // Leaving a page cuts off what it sent in the background, such as a draft or a lock.
  const isLeftBehind = ({ error, type }: RequestEntry): boolean =>
    error === 'cancelled' &&
    type !== 'document' &&
    writes.some((each) => each.type === 'document' && hasSucceeded(each));
  return writes.find((each) => (each.status ?? 0) >= 500 || (each.error !== undefined && !isLeftBehind(each)));
}

/** A reason is logged, so it leaves the request's address to the evidence. */
function describeAnswer({ method, status, error }: RequestEntry): string {
  if (status) return `it answered a ${method} request with status ${status}`;
  return error ? `a ${method} request ended in ${error}` : `a ${method} request still has no answer`;
}

/** Looks for why a step failed, which is often what the app made of the submit before it. With `willSignIn`, a sign-in form is what the playbook expects. */
export async function diagnose(seen: Cause, submits: Submits, run: RunContext, willSignIn: boolean): Promise<Cause> {
  if (seen.kind !== 'changed' && seen.kind !== 'unconfirmed') return seen;
  const obstacle = run.obstacles.latest?.kind;
  if (obstacle === 'challenge' || obstacle === 'block') return { ...seen, kind: 'blocked' };
  const answer = await submits.readAnswer(run);
  // An app may answer the first submit after a login's end with its sign-in page, or with 401.
  const isSignedOut =
    obstacle === 'login_expired' ||
    answer?.requests.some((each) => each.status === 401 && (isWrite(each) || each.type === 'document'));
  if (isSignedOut && !submits.isSigningIn) {
    if (answer?.isRefused) submits.refute();
    return { ...seen, kind: 'login_expired' };
  }
  if (!answer && SLOW_PAGE.test(seen.reason)) return { ...seen, kind: 'slow' };
  const late = answer && findLate(answer);
  if (late) return { kind: 'slow', reason: `The app was slow: ${describeAnswer(late)}.` };
  const broken = answer && findBroken(answer);
  const alert = answer?.alert && { alert: answer.alert };
  if (broken) return { kind: 'unconfirmed', reason: `The app failed: ${describeAnswer(broken)}.`, ...alert };
  const page = await readPage(run);
  const isAtSignIn = typeof page !== 'string' && showsSignInForm(page);
  // Trying the same password for row after row would lock the account.
  if (submits.isSigningIn && isAtSignIn) {
    submits.refute();
    return { kind: 'login_expired', reason: REFUSED_SIGN_IN, ...alert };
  }
  if (answer?.isRefused) {
    // With no check between them, the error may belong to the page that a submit led to, and not to the submit.
    const mayHaveWorked =
      seen.kind === 'changed' && answer.requests.some((each) => isWrite(each) && hasSucceeded(each));
    if (!mayHaveWorked) submits.refute();
    return { kind: 'refused', reason: `The app refused it: ${answer.objection}.`, ...alert };
  }
  const isShutOut = obstacle === 'sign_in' || (isAtSignIn && !willSignIn && !submits.hasUnsentSecret);
  return isShutOut ? { ...seen, kind: 'login_expired' } : seen;
}
