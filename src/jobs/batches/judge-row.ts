import type { Result } from '../../protocol/result.ts';
import type { RowState } from '../../protocol/row-batch.ts';

export interface RowFacts {
  /** Undefined if the computer ended before the row had one. */
  result: Pick<Result, 'status' | 'failure'> | undefined;
  hasSubmitted: boolean;
  /** A model said that the site kept nothing. */
  isKnownUnentered: boolean;
  /** The row was cut short by something that is no fault of its own. */
  wasInterrupted: boolean;
}

/** A row is `failed` or `waiting` only if running it again cannot enter anything twice. */
export function judgeRow({ result, hasSubmitted, isKnownUnentered, wasInterrupted }: RowFacts): RowState {
  if (result?.status === 'succeeded') return 'succeeded';
  const failure = result?.failure;
  // A link that seemed only to lead on may have changed something, and an interrupted row would run again unasked.
  const mayBeEntered =
    failure && !wasInterrupted ? failure.delivered || failure.committed : hasSubmitted && !isKnownUnentered;
  if (mayBeEntered) return 'unknown';
  return wasInterrupted ? 'waiting' : 'failed';
}
