import { z } from 'zod';
import { Action } from './action.ts';
import type { Observation } from './observation.ts';

export const MAX_PASTE_CHARS = 100_000;

function message<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), ...shape });
}

// A drag may leave the picture, so these can be negative.
const Coordinate = z.number().min(-20_000).max(20_000);
const Distance = z.number().min(-1_000_000).max(1_000_000);
const point = { x: Coordinate, y: Coordinate };
const modifiers = z.int().min(0).max(15).optional().describe('The sum of Alt 1, Control 2, Meta 4 and Shift 8');
const press = {
  ...point,
  button: z.enum(['left', 'middle', 'right']).optional(),
  count: z.int().min(1).max(3).optional(),
  modifiers,
};

/** One event of a person's mouse, keyboard or touch screen, in the coordinates that actions use. */
export const RawInput = z.discriminatedUnion('type', [
  message('move', { ...point, modifiers }),
  message('down', press),
  message('up', press),
  message('wheel', { ...point, dx: Distance, dy: Distance, modifiers }),
  message('touch', {
    phase: z.enum(['start', 'move', 'end', 'cancel']),
    points: z
      .array(z.strictObject({ id: z.int(), ...point }))
      .max(10)
      .describe('The fingers that are down after this event'),
  }),
  message('key', {
    down: z.boolean(),
    key: z.string().min(1).max(32).describe("As in the DOM's KeyboardEvent"),
    code: z.string().max(32).optional(),
    repeat: z.boolean().optional(),
    modifiers,
  }),
  message('compose', { text: z.string().max(1000).describe("An input method's unfinished text; empty cancels it") }),
  message('text', { text: z.string().max(MAX_PASTE_CHARS).describe('Commits a composition, or types at the focus') }),
  message('paste', { text: z.string().max(MAX_PASTE_CHARS) }),
]);
export type RawInput = z.infer<typeof RawInput>;

/** The first message on the input socket. With no token, the site's cookie counts. A fence resumes that grant. */
export const InputHello = z.object({ token: z.string().max(200).optional(), fence: z.int().min(1).optional() });
export type InputHello = z.infer<typeof InputHello>;

export const InputRequest = z.discriminatedUnion('type', [
  ...RawInput.options,
  message('take', {}),
  message('release', {}),
  message('copy', { cut: z.boolean().optional() }),
  message('action', { id: z.int(), action: Action }),
]);
export type InputRequest = z.infer<typeof InputRequest>;

/** What a person needs besides the picture, which shows no tabs, dialogs or file choosers. */
export interface PersonView extends Pick<Observation, 'tabs'> {
  dialog?: { type: string; message: string; defaultText: string };
  /** The page has asked for files: put them among the session's files, and send an `upload` action with no pointer. */
  chooser?: { id: number; multiple: boolean };
}

export interface Problem {
  error: string;
  message: string;
}

export type InputReply =
  | { type: 'ready' }
  | { type: 'granted'; fence: number }
  | ({ type: 'view' } & PersonView)
  | { type: 'clipboard'; text: string }
  | { type: 'done'; id: number; problem?: Problem }
  /** Control was handed back, or lost for the reason given. The socket stays open for another `take`. */
  | { type: 'released'; problem?: Problem }
  | { type: 'problem'; problem: Problem };
