import { hasCode } from '../../base/errors.ts';
import { counted } from '../../base/text.ts';
import { toRecords } from '../../protocol/action-reports.ts';
import { invalidInput } from '../../protocol/fields.ts';
import type { LoopSettings } from '../loop.ts';
import { isRefusal, type RunContext } from '../run-context.ts';
import { act } from './acting.ts';
import { checkExpect, decide } from './conditions.ts';
import type { Cursor } from './cursor.ts';
import { extensionOf } from './evidence.ts';
import { readExtract } from './extracting.ts';
import { type FindValue, fillStep, fillValue, listReferences } from './filling.ts';
import { faultAtRun, type KeptValues } from './kept-values.ts';
import type { ReadyStep, Values } from './params.ts';
import {
  type ActionStep,
  type Call,
  type Extract,
  type Foreach,
  MAX_ROUNDS,
  type Screenshot,
  Step,
  type Task,
} from './playbook.ts';
import type { Mismatch, Stage } from './stage.ts';
import { doSubTask } from './sub-task.ts';

export interface StepContext {
  run: RunContext;
  stage: Stage;
  cursor: Cursor;
  kept: KeptValues;
  loop: LoopSettings | undefined;
  /** Tells the host that a submit is about to be sent. */
  announce(): Promise<void>;
}

/** `entered` means that the cursor has moved into one of the step's blocks. */
export type StepEnd = Mismatch | 'done' | 'entered';

/** Fills in a step's values and does it. The step comes back too, as it was done. */
export async function attemptStep(ready: ReadyStep, context: StepContext): Promise<{ step: Step; end: StepEnd }> {
  const { run, kept, cursor } = context;
  let { step } = ready;
  try {
    const find = kept.finderFor(ready, cursor.frame.params, run);
    const filled = Step.safeParse(fillStep(ready.template, find));
    if (!filled.success) throw faultAtRun(`a value does not fit in this step (${invalidInput(filled.error).message})`);
    step = filled.data;
    return { step, end: await doStep(step, ready, find, context) };
  } catch (error) {
    if (hasCode(error, 'invalid_playbook'))
      return { step, end: { problem: error.message, repairable: false, kind: 'invalid' } };
    if (!isRefusal(error)) throw error;
    const isDoable = !/^(expect|if|while|screenshot|task)$/.test(step.type);
    const repairable = isDoable && ['action_failed', 'dialog_open'].includes(error.code);
    // A list that lacks a row's value has not changed: the value is wrong.
    const isBadValue = /has no option/.test(error.message) && listReferences(ready.template).length > 0;
    const kind =
      error.code === 'egress_denied'
        ? 'blocked'
        : /^(action_failed|dialog_open)$/.test(error.code) && !isBadValue
          ? undefined
          : 'invalid';
    return { step, end: { problem: error.message, repairable, ...(kind && { kind }) } };
  }
}

async function doStep(step: Step, ready: ReadyStep, find: FindValue, context: StepContext): Promise<StepEnd> {
  const { run, stage, cursor } = context;
  switch (step.type) {
    case 'expect': {
      const isLast = cursor.remaining.every(
        (each) => each.body || !('target' in each.step) || each.step.type === 'expect',
      );
      const mismatch = await checkExpect(run, stage, step, isLast);
      return mismatch && !step.optional ? mismatch : 'done';
    }
    case 'if':
    case 'while': {
      const holds = await decide(run, stage, step);
      if (typeof holds !== 'boolean') return holds;
      if (step.type === 'while' && holds && cursor.frame.rounds >= step.max)
        return {
          problem: `its condition still holds after ${counted(step.max, 'round')}`,
          repairable: false,
          kind: 'unconfirmed',
        };
      const block = holds ? ready.body : ready.otherwise;
      if (block) cursor.enter(block, { isRound: step.type === 'while' });
      return block ? 'entered' : 'done';
    }
    case 'foreach':
      return beginRound(step, ready, context);
    case 'call':
      cursor.enter(ready.body ?? [], { params: passValues(ready, find) });
      return 'entered';
    case 'extract':
      return extract(step, context);
    case 'screenshot':
      return takeScreenshot(step, ready, run);
    case 'task':
      return handToModel(step, context);
    default:
      return doAction(step, ready, context);
  }
}

function beginRound({ in: source, as }: Foreach, { body = [] }: ReadyStep, { cursor, kept }: StepContext): StepEnd {
  const { frame } = cursor;
  const list = typeof source === 'string' ? (frame.params.get(source)?.text ?? kept.getList(source)) : source;
  if (list === undefined) throw faultAtRun(`${source} has no value, since the step that reads it did not run`);
  frame.items ??= Array.isArray(list)
    ? list
    : String(list)
        .split('\n')
        .map((line) => line.trim())
        .filter(Boolean);
  if (frame.items.length > MAX_ROUNDS) throw faultAtRun(`it has more than ${MAX_ROUNDS} items`);
  if (frame.rounds >= frame.items.length) return 'done';
  kept.setItem(as, frame.items[frame.rounds]);
  cursor.enter(body, { isRound: true });
  return 'entered';
}

/** A value that holds any data stays data in the playbook that is called. */
function passValues({ template, defaults = {} }: ReadyStep, find: FindValue): Values {
  const values: Values = new Map(
    Object.entries(defaults).map(([name, text]) => [name, { text: text ?? '', isData: false }]),
  );
  for (const [name, text] of Object.entries((template as Call).params ?? {}))
    values.set(name, fillValue(text, '', find));
  return values;
}

async function extract(step: Extract, { run, stage, kept, cursor }: StepContext): Promise<StepEnd> {
  const wait = { ms: step.ms, isOptional: step.optional };
  const reading = await stage.poll(
    run,
    wait,
    () => readExtract(run, stage, step),
    (seen) => 'value' in seen,
  );
  if ('missing' in reading && !step.optional) return { problem: reading.missing, repairable: !step.all && !step.file };
  kept.keep(step.name, 'value' in reading ? reading.value : step.all ? [] : null, run, cursor.isInLoop);
  return 'done';
}

async function takeScreenshot({ name }: Screenshot, { number }: ReadyStep, run: RunContext): Promise<StepEnd> {
  const picture = await run.driver.screenshot(run.signal);
  const stem = name?.replace(/\.(png|jpe?g)$/i, '') ?? `step-${number}`;
  await run.driver.writeFile(`${stem}.${extensionOf(picture)}`, picture.bytes, run.signal, 'rename');
  return 'done';
}

async function handToModel(step: Task, { run, stage, kept, cursor, loop, announce }: StepContext): Promise<StepEnd> {
  if (!loop) throw faultAtRun('a task needs a model, and this run has none');
  await stage.submits.moveOn(run);
  if (step.submit !== false) {
    await announce();
    await stage.submits.open(run, stage.page);
  }
  stage.page = undefined;
  const done = await doSubTask(step, loop, run);
  if ('failure' in done) return { problem: done.failure, repairable: false, kind: 'unconfirmed', isSettled: true };
  if (step.name) kept.keep(step.name, done.answer, run, cursor.isInLoop);
  return 'done';
}

async function doAction(step: ActionStep, ready: ReadyStep, context: StepContext): Promise<StepEnd> {
  const { run, stage, kept, cursor, announce } = context;
  const hasSecret = run.driver.secretNames().some((name) => JSON.stringify(step).includes(`{{${name}}}`));
  const acted = await act(run, stage, step, { hasSecret, announce });
  if ('problem' in acted) return acted;
  if (acted.isSkipped) run.log('notice', `Step ${ready.number} is optional, and was skipped.`);
  const { note, table, reply } = acted.outcome ?? {};
  if (step.type === 'ask_human' && step.name) kept.keepReply(step.name, reply?.secret ? undefined : reply?.text, run);
  if (step.type !== 'read_rows') return 'done';
  // Nobody reads a replay's notes, so a part of the pages must not pass for all of them.
  if (table && step.next && !table.isComplete && table.count !== step.maxRows)
    return { problem: note ?? 'not all rows were read', repairable: false };
  if (!table && !acted.isSkipped) return { problem: 'its rows were not seen', repairable: false };
  if (step.name) kept.keep(step.name, table ? toRecords(table) : [], run, cursor.isInLoop);
  if (step.name && table && table.rows.length < table.count) kept.notePartial(step.name);
  return 'done';
}
