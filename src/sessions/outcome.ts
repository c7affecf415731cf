import type { InstructionResult } from '../protocol/result.ts';
import type { Outcome } from '../protocol/session.ts';
import type { SessionRecord } from './records.ts';

/**
 * Says whether an ended session did what was last asked of it. Work that is not known to be done has failed, whatever
 * cut it short, unless the hirer called it off.
 */
export function judgeOutcome(
  { status, endReason, result: newest }: Pick<SessionRecord, 'status' | 'endReason' | 'result'>,
  results: InstructionResult[],
): Outcome {
  const last = results.at(-1);
  const result = last ? last.result : newest;
  if (result?.status === 'succeeded' || result?.status === 'failed') return result.status;
  if (!last && !result) return status === 'completed' ? 'none' : 'failed';
  return endReason === 'stopped' ? 'stopped' : 'failed';
}
