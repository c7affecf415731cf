import { z } from 'zod';

/** `agent` is a brain, `caller` a program on the API, `person` someone who took over. */
export const Actor = z.object({ kind: z.enum(['agent', 'caller', 'person']), id: z.string() });
export type Actor = z.infer<typeof Actor>;

export const ControlState = z.object({ holder: Actor.nullable(), waiting: z.array(Actor) });
export type ControlState = z.infer<typeof ControlState>;

export const NeedsHuman = z.object({ reason: z.string() });
export type NeedsHuman = z.infer<typeof NeedsHuman>;
