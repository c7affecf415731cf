import { clip } from '../../../base/text.ts';
import type { OutputSchema } from '../../output-schema.ts';
import { readOutput } from '../../read-output.ts';
import type { Verdict } from '../../run-context.ts';
import type { ActionName } from './tool-calls.ts';
import type { CallOf } from './tools.ts';

const MAX_OUTPUT_ATTEMPTS = 3;

/** What one run has found out so far. */
export interface RunState {
  actions: Set<ActionName>;
  badOutputs: number;
  /** The last action's refusal, until another action works. */
  refusal?: { message: string; queried: boolean };
}

interface Circumstances {
  state: RunState;
  actedThisStep: boolean;
  outputSchema: OutputSchema | undefined;
  signal: AbortSignal;
}

/** The verdict, or the reason why the model may not finish yet. */
export async function judgeFinish(
  call: CallOf<'finish'>,
  { state, actedThisStep, outputSchema, signal }: Circumstances,
): Promise<Verdict | string> {
  const summary = clip(call.summary, 8000);
  const succeeded = call.status === 'succeeded';
  if (succeeded && actedThisStep) return 'you had not yet seen what your actions did. Check the page, then finish.';
  if (succeeded && state.refusal && !state.refusal.queried) {
    state.refusal.queried = true;
    return (
      'your last action failed. Put that right, or finish as failed. ' +
      'If the task is done all the same, finish again.'
    );
  }

  const checked = await readOutput(call.output, outputSchema, signal);
  if (!succeeded) return { status: 'failed', summary, ...('output' in checked ? checked : {}) };
  if ('problem' in checked) {
    const problem = clip(checked.problem, 1000);
    if (++state.badOutputs < MAX_OUTPUT_ATTEMPTS) return `${problem}. Correct it and finish again.`;
    return { status: 'failed', summary: `The model's output does not match outputSchema: ${problem}.` };
  }
  const caveat = state.refusal ? ` (Its last action failed: ${clip(state.refusal.message, 300)})` : '';
  return { status: 'succeeded', summary: summary + caveat, output: checked.output };
}
