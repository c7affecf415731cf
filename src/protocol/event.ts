import { z } from 'zod';
import { Action } from './action.ts';
import { Actor, NeedsHuman } from './control.ts';
import { Amount } from './fields.ts';
import { FileEntry } from './file.ts';
import { ReachedCap } from './money.ts';
import { Result } from './result.ts';
import { EndReason, SessionStatus } from './session.ts';
import { Trace } from './trace.ts';

function event<Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) {
  return z.object({ seq: z.int(), ts: z.int(), kind: z.literal(kind), ...shape });
}

export const SessionEvent = z.discriminatedUnion('kind', [
  event('lifecycle', { status: SessionStatus, endReason: EndReason.optional(), reachedCap: ReachedCap.optional() }),
  event('action', {
    actor: Actor,
    action: Action.optional().describe("With durable targets in place of refs. Left out for a person's input"),
    summary: z.string().describe('The step in words'),
    ok: z.boolean(),
    error: z.string().optional(),
    pageErrors: z
      .array(z.string())
      .optional()
      .describe('Failed requests, console errors and exceptions since the action before'),
    point: z.object({ x: z.number(), y: z.number() }).optional(),
    trace: Trace.optional().describe('What an export needs to find the target again, and to check the outcome'),
  }),
  event('nav', {
    url: z.string().describe('"[redacted]" for an address that a person opened'),
    title: z.string().optional(),
    tabId: z.string(),
  }),
  event('log', {
    topic: z.enum(['thought', 'instruction', 'notice', 'result']),
    message: z.string(),
    result: Result.optional(),
    answers: z
      .int()
      .optional()
      .describe('With a result: the seq of the newest instruction that it answers, or 0 for none'),
  }),
  event('download', { file: FileEntry, url: z.string() }),
  event('error', { code: z.string(), message: z.string() }),
  event('control', { holder: Actor.nullable(), needsHuman: NeedsHuman.nullable() }),
  event('payment', {
    state: z.enum([
      'due',
      'held',
      'settled',
      'credit',
      'unknown',
      'delayed',
      'failed',
      'low_balance',
      'near_cap',
      'capped',
      'refunded',
    ]),
    minute: z.int(),
    amount: Amount,
    symbol: z.string(),
    network: z.string(),
    testMoney: z.boolean(),
    transaction: z.string().optional(),
    cap: ReachedCap.optional().describe('With `near_cap` and `capped`'),
    message: z.string().optional(),
  }),
]);
export type SessionEvent = z.infer<typeof SessionEvent>;
export type EventKind = SessionEvent['kind'];

type Unstamped<Event> = Event extends unknown ? Omit<Event, 'seq' | 'ts'> : never;

/** An event before the log gives it its number and time. */
export type EventBody<Kind extends EventKind = EventKind> = Unstamped<Extract<SessionEvent, { kind: Kind }>>;
