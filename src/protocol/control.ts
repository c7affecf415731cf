import { z } from 'zod';

/** `agent` is a brain, `caller` a program on the API, `person` someone who took over. */
export const Actor = z.object({ kind: z.enum(['agent', 'caller', 'person']), id: z.string() });
export type Actor = z.infer<typeof Actor>;

export const ControlState = z.object({ holder: Actor.nullable(), waiting: z.array(Actor) });
export type ControlState = z.infer<typeof ControlState>;

/** Where a lease stands in the queue for the computer. */
export const QueuePlace = z.discriminatedUnion('state', [
  z.object({ state: z.literal('waiting'), position: z.int().describe('1 is next') }),
  z.object({ state: z.literal('held'), fence: z.int() }),
  z.object({ state: z.literal('ended') }),
]);
export type QueuePlace = z.infer<typeof QueuePlace>;

export const NeedsHuman = z.object({
  reason: z.string(),
  profile: z.string().optional().describe('In a guided login: the profile that the person is to sign in for'),
});
export type NeedsHuman = z.infer<typeof NeedsHuman>;
