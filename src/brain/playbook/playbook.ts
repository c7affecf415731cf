import { z } from 'zod';
import { Action, Target, targetInWords } from '../../protocol/action.ts';
import { FileName } from '../../protocol/fields.ts';
import { PlaybookName } from '../../protocol/saved-playbook.ts';
import { Anchor } from '../../protocol/trace.ts';

export const MAX_STEPS = 2000;
export const MAX_PARAMS = 500;
export const MAX_PARAM_CHARS = 10_000;
export const MAX_ROUNDS = 10_000;

const Text = z.string().trim().min(1).max(1000);
const ValueName = z.string().trim().min(1).max(64);
/** A parameter may be named in any script, as the column that fills it is. */
export const NAME = String.raw`[\p{L}_][\p{L}\p{M}\d_\-]{0,63}`;
const WHOLE_NAME = new RegExp(`^${NAME}$`, 'u');
/** As a pattern this would reach the JSON Schema, and many editors cannot read its Unicode classes. */
const ParamName = z.string().refine((name) => WHOLE_NAME.test(name), 'must be a name of letters, digits, _ and -');
const WaitMs = z.int().min(0).max(60_000).optional().describe('How long to keep looking');
const Optional = z.boolean().optional().describe('Go on if what it looks for is not there');
const FilePattern = Text.optional().describe('Read this file in place of the page. With *, the newest that matches');

/** The steps of a block are checked one by one, so that each fault has its own line. */
export const NestedSteps = z.array(z.unknown(), 'must be a list of steps').min(1, 'needs at least one step');

const OPTIONS = {
  optional: Optional,
  submit: z.boolean().optional().describe('Whether doing it twice could enter something twice. Guessed by default'),
};
const POINTING = { anchor: Anchor.optional(), ms: WaitMs };
const DRAGGING = { ...POINTING, dropAnchor: Anchor.optional() };
const TICKING = {
  checked: z
    .union([z.boolean(), z.string().max(100)])
    .optional()
    .describe('Click only if the box is not yet in this state. A text may be yes, no, true, false, 1, 0, x or empty'),
};

export type ActionStep = Action & z.infer<z.ZodObject<typeof OPTIONS & typeof DRAGGING & typeof TICKING>>;

const ACTION_STEPS = Action.options.map((option: z.ZodObject) => {
  const pointing = 'from' in option.shape ? DRAGGING : 'target' in option.shape ? POINTING : {};
  const isClick = option.shape.type.value === 'click';
  return option.safeExtend({ ...OPTIONS, ...pointing, ...(isClick && TICKING) });
});

const CONDITION = {
  text: z.string().trim().min(1).max(MAX_PARAM_CHARS).optional().describe('The page shows these words'),
  like: Text.optional().describe('One line of the page reads like this, with * for any text'),
  url: Text.optional(),
  title: Text.optional(),
  target: Target.optional(),
  anchor: Anchor.optional(),
  file: FilePattern,
  value: z.string().max(MAX_PARAM_CHARS).optional().describe('A text such as {{total}}. Alone, it must not be empty'),
  equals: z.string().max(MAX_PARAM_CHARS).optional().describe('What `value`, or the value of `target`, must be'),
  absent: z.boolean().optional().describe('None of these holds'),
  ms: WaitMs,
};
export type Condition = z.infer<z.ZodObject<typeof CONDITION>>;

export function hasCondition({ text, like, url, title, target, file, value }: Condition): boolean {
  return [text, like, url, title, target, file, value].some((field) => field !== undefined);
}

const CONDITION_HELP = 'give text, like, url, title, target, file or value';
const comparesSomething = z.refine<Condition>(
  ({ equals, value, target }) => equals === undefined || value !== undefined || target !== undefined,
  { path: ['equals'], error: 'needs a value or a target to compare' },
);

const Expect = z
  .strictObject({
    type: z.literal('expect'),
    ...CONDITION,
    accepted: z.boolean().optional().describe('The app answered the last submit, and showed no new error'),
    sent: z.boolean().optional().describe('With `accepted`: the submit must have sent a request'),
    silent: z.boolean().optional().describe('With `accepted` alone: this app shows nothing when it takes a submit'),
    despite: z
      .array(Text)
      .max(20)
      .optional()
      .describe('With `accepted`: errors that do not count, with * for any text, or their digests'),
    optional: Optional,
  })
  .refine((step) => hasCondition(step) || step.accepted, `${CONDITION_HELP}, or accepted`)
  .check(comparesSomething);
export type Expect = z.infer<typeof Expect>;

const Extract = z
  .strictObject({
    type: z.literal('extract'),
    name: ValueName,
    target: Target.optional(),
    anchor: Anchor.optional(),
    after: Text.optional(),
    pattern: z.string().min(1).max(1000).optional(),
    all: z.boolean().optional().describe('With `pattern`: a list of every match, as rows if it has named groups'),
    file: FilePattern,
    ms: WaitMs,
    optional: Optional,
  })
  .refine(({ target, after, pattern, file }) => {
    const ways = [target, after, pattern].filter(Boolean).length;
    return file ? ways <= 1 && !target : ways === 1;
  }, 'give one of target, after and pattern, or a file with after, pattern or neither')
  .refine(({ all, pattern }) => !all || pattern, { path: ['all'], error: 'needs a pattern' });
export type Extract = z.infer<typeof Extract>;

const Screenshot = z.strictObject({
  type: z.literal('screenshot'),
  name: FileName.optional().describe("Among the session's files. It gets the picture's own extension"),
});
export type Screenshot = z.infer<typeof Screenshot>;

const Task = z.strictObject({
  type: z.literal('task'),
  task: z.string().trim().min(1).max(20_000).describe('What a model is to do, in plain language'),
  name: ValueName.optional().describe('Keep its answer under this name'),
  maxSteps: z.int().min(1).max(100).optional(),
  submit: OPTIONS.submit,
});
export type Task = z.infer<typeof Task>;

const If = z
  // biome-ignore lint/suspicious/noThenProperty: it is a list and never a function, so nothing awaits it.
  .strictObject({ type: z.literal('if'), ...CONDITION, then: NestedSteps, else: NestedSteps.optional() })
  .refine(hasCondition, CONDITION_HELP)
  .check(comparesSomething);

const While = z
  .strictObject({
    type: z.literal('while'),
    ...CONDITION,
    max: z.int().min(1).max(MAX_ROUNDS).describe('The run fails if the condition still holds after this many rounds'),
    steps: NestedSteps,
  })
  .refine(hasCondition, CONDITION_HELP)
  .check(comparesSomething);

const Foreach = z.strictObject({
  type: z.literal('foreach'),
  in: z
    .union([z.string().trim().min(1).max(80), z.array(z.string().max(MAX_PARAM_CHARS)).max(MAX_ROUNDS)])
    .describe('A list, the name of rows that were read, or the name of a parameter with one item on each line'),
  as: ParamName.default('item'),
  steps: NestedSteps,
});
export type Foreach = z.infer<typeof Foreach>;

const Call = z.strictObject({
  type: z.literal('call'),
  playbook: PlaybookName.describe("One of the account's saved playbooks"),
  params: z.record(ParamName, z.string().max(MAX_PARAM_CHARS)).optional(),
});
export type Call = z.infer<typeof Call>;

const OWN_STEPS = [Expect, Extract, Screenshot, Task, If, While, Foreach, Call] as const;

export type Step = ActionStep | z.infer<(typeof OWN_STEPS)[number]>;
export const STEP_SCHEMAS: z.ZodObject[] = [...ACTION_STEPS, ...OWN_STEPS];
// The compiler cannot follow the fields that are added to each action.
export const Step = z.discriminatedUnion('type', STEP_SCHEMAS as [z.ZodObject]) as unknown as z.ZodType<Step>;

export const PlaybookFile = z.strictObject({
  $schema: z.string().max(2000).optional(),
  name: z.string().trim().max(200).optional(),
  description: z.string().trim().max(20_000).optional(),
  recorded: z.boolean().optional().describe('The defaults are only what one session happened to enter'),
  params: z
    .record(
      ParamName,
      z.string().max(MAX_PARAM_CHARS).nullable(),
      'must be names such as first_name, each with a default or null',
    )
    .refine((params) => Object.keys(params).length <= MAX_PARAMS, `has more than ${MAX_PARAMS} parameters`)
    .optional()
    .describe("Each parameter's default, or null if it must be given"),
  steps: NestedSteps,
});
export type Playbook = Omit<z.infer<typeof PlaybookFile>, 'steps'> & { steps: Step[] };

/** Returns the name under which a step keeps what it reads. */
export function nameKeptBy(step: Step): string | undefined {
  return step.type === 'extract' || step.type === 'read_rows' || step.type === 'task' ? step.name : undefined;
}

export function describeStep(step: Step): string {
  if (step.type === 'extract') return `extract ${step.name}`;
  if (step.type === 'call') return `call ${step.playbook}`;
  if ('target' in step && step.target) return `${step.type} ${targetInWords(step.target)}`;
  return step.type === 'navigate' ? `navigate to ${step.url}` : step.type;
}
