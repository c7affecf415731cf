import { AgentComputerError, ERROR_STATUS, messageOf } from '../../base/errors.ts';
import type { BatchFailure } from '../../protocol/batch.ts';

/** Says how far a batch got, so that nobody does its first actions twice. */
export function batchFailure(error: unknown, count: number, progress: BatchFailure): AgentComputerError {
  const { index } = progress;
  const known = error instanceof AgentComputerError ? error : undefined;
  // An answer of 429 or 5xx invites a retry, and is not stored under its Idempotency-Key.
  const code = known && ERROR_STATUS[known.code] < 429 ? known.code : 'action_failed';
  const before = index === 0 ? '' : index === 1 ? ' The first was done.' : ` The first ${index} were done.`;
  const after = index + 1 < count ? ' The rest were not tried.' : '';
  const message = `Action ${index + 1} of ${count} failed: ${messageOf(error)}${before}${after}`;
  return new AgentComputerError(code, message, { detail: { ...known?.detail, ...progress } });
}
