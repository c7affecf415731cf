import { clip } from '../../base/text.ts';
import { Loop, type LoopSettings } from '../loop.ts';
import type { RunContext } from '../run-context.ts';
import { ToolStrategy } from '../strategies/tools/tool-strategy.ts';
import type { Task } from './playbook.ts';

const DEFAULT_MAX_STEPS = 15;
const MAX_ANSWER_CHARS = 10_000;

/** Hands one step to a model. It is told nothing of the steps around it, so that it does not go on to do them. */
export async function doSubTask(
  { task, name, maxSteps = DEFAULT_MAX_STEPS }: Task,
  settings: LoopSettings,
  run: RunContext,
): Promise<{ answer: string } | { failure: string }> {
  const own = { ...settings, maxSteps, outputSchema: undefined, yieldsToInbox: true };
  const goal = [
    'You do one step of a longer job, starting from the page as it is now. Do nothing beyond it.',
    `Task: ${task}`,
    ...(name ? ['Finish with the answer alone as output.'] : []),
  ].join('\n\n');
  const { status, summary, output } = await new Loop(new ToolStrategy(own, goal), own).run(run);
  if (status !== 'succeeded') return { failure: `the model did not do it: ${summary}` };
  if (name && (output ?? '') === '') return { failure: `the model gave no answer, and said: ${summary}` };
  return { answer: clip(typeof output === 'string' ? output.trim() : JSON.stringify(output ?? ''), MAX_ANSWER_CHARS) };
}
