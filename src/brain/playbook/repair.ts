import { clip } from '../../base/text.ts';
import { ACTIONS } from '../../protocol/action.ts';
import { Loop, type LoopSettings } from '../loop.ts';
import type { RunContext } from '../run-context.ts';
import { untrusted } from '../strategies/tools/prompt.ts';
import { ToolStrategy } from '../strategies/tools/tool-strategy.ts';
import { showsText } from './page-reading.ts';
import type { ReadyStep } from './params.ts';

const MAX_REPAIR_STEPS = 8;
const STEPS_OF_CONTEXT = 5;
/** These actions cannot stand in for a click or for typing. */
const PASSIVE = new Set<string>(ACTIONS.filter((row) => row.isPassive).map(({ schema }) => schema.shape.type.value));

export interface BrokenStep {
  before: ReadyStep[];
  broken: ReadyStep;
  after: ReadyStep[];
  problem: string;
  purpose: string | undefined;
}

export type Repair = { value?: string } | { failure: string };

export function listSteps(steps: ReadyStep[]): string {
  return steps.map(({ number, step }) => `${number}. ${JSON.stringify(step)}`).join('\n') || '(none)';
}

/** Has a model do one step. Its claim of success counts only if it acted, or if its value is on the page. */
export async function repairStep(job: BrokenStep, settings: LoopSettings, run: RunContext): Promise<Repair> {
  const maxSteps = Math.min(settings.maxSteps, MAX_REPAIR_STEPS);
  const forRepair = { ...settings, maxSteps, outputSchema: undefined, yieldsToInbox: true };
  const strategy = new ToolStrategy(forRepair, buildRepairGoal(job));
  const end = await new Loop(strategy, forRepair).run(run);
  if (end.status === 'incomplete') return { failure: 'it ran out of steps.' };
  if (end.status === 'failed') return { failure: end.summary };
  const { type } = job.broken.step;
  if (type !== 'extract') {
    const acted = [...strategy.actionsDone].some((done) => PASSIVE.has(type) || !PASSIVE.has(done));
    return acted ? {} : { failure: `it took no action, and said: ${end.summary}` };
  }

  const value = typeof end.output === 'string' || typeof end.output === 'number' ? String(end.output).trim() : '';
  if (!value) return { failure: 'it gave no value.' };
  if (await showsText(run, value)) return { value };
  return { failure: `it answered "${clip(value, 200)}", which is not on the page.` };
}

function buildRepairGoal({ before, broken, after, problem, purpose }: BrokenStep): string {
  const job =
    broken.step.type === 'extract'
      ? 'Find the value that this step was meant to read. Finish with it as output, exactly as the page shows it.'
      : 'Do what this one step was meant to do, on the page as it is now, then finish. Do not do the later steps.';
  return [
    `A recorded playbook is being replayed${purpose ? `: ${purpose}` : '.'}`,
    `The steps just done:\n${listSteps(before.slice(-STEPS_OF_CONTEXT))}`,
    `This step no longer matches the page:\n${listSteps([broken])}\n${untrusted(problem)}`,
    `The steps that the playbook will do next:\n${listSteps(after.slice(0, STEPS_OF_CONTEXT))}`,
    `Task: ${job} If the page offers nothing with the same meaning, finish as failed.`,
  ].join('\n\n');
}
