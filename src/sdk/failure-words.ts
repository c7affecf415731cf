import type { Failure } from '../protocol/result.ts';

const HEADLINES: Record<Failure['kind'], string> = {
  refused: 'The app refused it',
  slow: 'The app was slow',
  changed: 'The page has changed',
  login_expired: 'The login has expired',
  unconfirmed: 'A check did not pass',
  blocked: 'The way was blocked',
  invalid: 'The playbook or a value is at fault',
  stopped: 'The run was stopped',
};

/** Says in two sentences what went wrong, and whether another run could enter something twice. */
export function summarizeFailure({ kind, step, line, delivered, committed }: Failure): string {
  const advice = delivered
    ? 'A submit was delivered but not confirmed, so look in the app before you run it again.'
    : committed
      ? 'An earlier submit went through, and another run would repeat it.'
      : 'No submit went through.';
  return `${HEADLINES[kind]}, at step ${step}${line ? ` (line ${line})` : ''}. ${advice}`;
}
