import { z } from 'zod';
import { Action } from './action.ts';
import { ActionOutcome, Observation } from './observation.ts';

const MAX_BATCH_ACTIONS = 50;

const Actions = z
  .array(Action)
  .min(1)
  .max(MAX_BATCH_ACTIONS)
  .refine((actions) => actions.every(({ type }) => type !== 'ask_human'), 'ask_human must be sent alone');

export const Batch = z.strictObject({ actions: Actions });

/** What one action reported: its outcome, without the observation. */
export const ActionReport = ActionOutcome.omit({ observation: true });
export type ActionReport = z.infer<typeof ActionReport>;

export const BatchOutcome = z.object({
  done: z.array(ActionReport).describe('One entry for each action, in order'),
  observation: Observation,
});
export type BatchOutcome = z.infer<typeof BatchOutcome>;

/** The `detail` of the error that stops a batch. */
export const BatchFailure = z.object({
  index: z.int().describe('The action that failed, counted from 0'),
  done: z.array(ActionReport.loose()),
  observation: Observation.optional(),
});
export type BatchFailure = z.infer<typeof BatchFailure>;
