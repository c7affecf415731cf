import { z } from 'zod';
import { FileName } from './fields.ts';

export const Target = z.strictObject({
  role: z.string().min(1).max(64),
  name: z.string().max(1000),
  nth: z.int().min(0).optional().describe('Which of several equal matches, from 0'),
});
export type Target = z.infer<typeof Target>;

const Coordinate = z.number().min(0).max(20_000);
const Distance = z.number().min(-1_000_000).max(1_000_000);

const pointer = {
  ref: z.string().min(1).max(64).optional().describe('An element of the last observation'),
  target: Target.optional(),
  x: Coordinate.optional(),
  y: Coordinate.optional(),
};

const PointerFields = z.strictObject(pointer);
export type Pointer = z.infer<typeof PointerFields>;

export function hasPointer({ ref, target, x }: Pointer): boolean {
  return ref !== undefined || target !== undefined || x !== undefined;
}

function waysToPoint({ ref, target, x, y }: Pointer): number {
  if ((x === undefined) !== (y === undefined)) return Number.NaN;
  return [ref, target, x].filter((way) => way !== undefined).length;
}

const POINTER_HELP = { path: ['ref'], error: 'point with one of: ref, target, or both x and y' };
const pointsOnce = z.refine<Pointer>((value) => waysToPoint(value) === 1, POINTER_HELP);
const pointsAtMostOnce = z.refine<Pointer>((value) => waysToPoint(value) <= 1, POINTER_HELP);

const Pointer = PointerFields.check(pointsOnce);

export const App = z.enum(['terminal', 'editor', 'files', 'browser']);
export type App = z.infer<typeof App>;

function action<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), ...shape });
}

export const Action = z.discriminatedUnion('type', [
  action('navigate', { url: z.string().trim().min(1).max(8192) }),
  action('back', {}),
  action('forward', {}),
  action('reload', {}),
  action('click', {
    ...pointer,
    button: z.enum(['left', 'middle', 'right']).optional(),
    count: z.int().min(1).max(3).optional(),
  }).check(pointsOnce),
  action('hover', pointer).check(pointsOnce),
  action('type', { ...pointer, text: z.string().max(100_000) }).check(pointsAtMostOnce),
  action('press', { keys: z.string().min(1).max(100).describe('Such as Enter or Control+A') }),
  action('select', { ...pointer, values: z.array(z.string().max(1000)).max(200) }).check(pointsOnce),
  action('scroll', { ...pointer, dx: Distance.optional(), dy: Distance.optional() }).check(pointsAtMostOnce),
  action('drag', { from: Pointer, to: Pointer }),
  action('dialog', { accept: z.boolean(), text: z.string().max(10_000).optional() }),
  action('tab', {
    op: z.enum(['new', 'switch', 'close']),
    id: z.string().max(64).optional(),
    url: z.string().trim().min(1).max(8192).optional(),
  }),
  action('upload', { ...pointer, files: z.array(FileName).min(1).max(20) }).check(pointsAtMostOnce),
  action('wait', {
    text: z.string().min(1).max(1000).optional(),
    ms: z.int().min(0).max(60_000).optional().describe('How long to wait; with text, the longest wait'),
  }).refine((wait) => wait.text !== undefined || wait.ms !== undefined, { path: ['ms'], error: 'give text or ms' }),
  action('launch', { app: App }),
  action('ask_human', { reason: z.string().min(1).max(1000), timeoutS: z.int().min(1).max(3600).optional() }),
]);
export type Action = z.infer<typeof Action>;
export type ActionOf<Type extends Action['type']> = Extract<Action, { type: Type }>;
