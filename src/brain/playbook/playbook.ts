import { z } from 'zod';
import { Action, Target, targetInWords } from '../../protocol/action.ts';

export const MAX_STEPS = 2000;
export const MAX_PARAMS = 500;
export const MAX_PARAM_CHARS = 10_000;

const Text = z.string().trim().min(1).max(1000);
const WaitMs = z.int().min(0).max(60_000).optional();

const Expect = z
  .strictObject({
    type: z.literal('expect'),
    text: Text.optional(),
    url: Text.optional(),
    title: Text.optional(),
    target: Target.optional(),
    ms: WaitMs,
  })
  .refine((step) => step.text ?? step.url ?? step.title ?? step.target, 'give text, url, title or target');
export type Expect = z.infer<typeof Expect>;

const Extract = z
  .strictObject({
    type: z.literal('extract'),
    name: z.string().trim().min(1).max(64),
    target: Target.optional(),
    after: Text.optional(),
    pattern: z.string().min(1).max(1000).optional(),
    ms: WaitMs,
  })
  .refine(
    ({ target, after, pattern }) => [target, after, pattern].filter(Boolean).length === 1,
    'give one of target, after and pattern',
  );
export type Extract = z.infer<typeof Extract>;

export const Step = z.discriminatedUnion('type', [...Action.options, Expect, Extract]);
export type Step = z.infer<typeof Step>;

export const Playbook = z.strictObject({
  name: z.string().trim().max(200).optional(),
  description: z.string().trim().max(20_000).optional(),
  /** Each parameter's default, or null if it must be given. */
  params: z
    .record(
      z.string().regex(/^[A-Za-z_][\w-]{0,63}$/),
      z.string().max(MAX_PARAM_CHARS).nullable(),
      'must be names such as first_name, each with a default or null',
    )
    .refine((params) => Object.keys(params).length <= MAX_PARAMS, `has more than ${MAX_PARAMS} parameters`)
    .optional(),
  steps: z.array(Step, 'must be a list of steps').min(1, 'needs at least one step').max(MAX_STEPS),
});
export type Playbook = z.infer<typeof Playbook>;

export function describeStep(step: Step): string {
  if (step.type === 'extract') return `extract ${step.name}`;
  if ('target' in step && step.target) return `${step.type} ${targetInWords(step.target)}`;
  return step.type === 'navigate' ? `navigate to ${step.url}` : step.type;
}
