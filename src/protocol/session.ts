import { z } from 'zod';
import { Isolation, Tier } from './computer-settings.ts';
import { ControlState, NeedsHuman } from './control.ts';
import { IsoTime } from './fields.ts';
import { ReachedCap, Statement } from './money.ts';
import { Result } from './result.ts';

export const SessionStatus = z.enum(['provisioning', 'live', 'completed', 'failed', 'killed']);
export type SessionStatus = z.infer<typeof SessionStatus>;

export const EndReason = z.enum([
  'finished',
  'stopped',
  'budget',
  'max_duration',
  'idle',
  'human_timeout',
  'shutdown',
  'payment_unknown',
  'payment_failed',
  'network_unavailable',
  'start_failed',
  'brain_failed',
  'computer_lost',
  'resource_limit',
  'node_lost',
  'operator',
]);
export type EndReason = z.infer<typeof EndReason>;

/** Whether the work was done. `stopped` is work that the hirer called off, and `none` a session that was given none. */
export const Outcome = z.enum(['succeeded', 'failed', 'stopped', 'none']);
export type Outcome = z.infer<typeof Outcome>;

export const Visibility = z.enum(['private', 'public']);
export type Visibility = z.infer<typeof Visibility>;

/** Who decides the actions. It becomes `model` once a model has taken a follow-up or repaired a step. */
export const DrivenBy = z.enum(['model', 'playbook', 'caller']);
export type DrivenBy = z.infer<typeof DrivenBy>;

/** The opening or closing of a job on chain. A `gap` is one that could not be written. */
export const Anchor = z.object({
  phase: z.enum(['open', 'close']),
  state: z.enum(['pending', 'written', 'gap']),
  network: z.string(),
  transaction: z.string().nullable(),
});
export type Anchor = z.infer<typeof Anchor>;

/** A TURN server, as `RTCPeerConnection` takes it. */
export const IceServer = z.object({ urls: z.array(z.string()), username: z.string(), credential: z.string() });
export type IceServer = z.infer<typeof IceServer>;

export const Session = z.object({
  id: z.string(),
  agent: z.object({ id: z.string(), name: z.string() }),
  roomId: z.string().nullable().describe("Set if this is a room's computer"),
  tier: Tier,
  isolation: Isolation.nullable(),
  drivenBy: DrivenBy,
  task: z.string().nullable(),
  visibility: Visibility,
  status: SessionStatus,
  outcome: Outcome.nullable().describe('Whether the work was done. Null until the session ends'),
  endReason: EndReason.nullable(),
  reachedCap: ReachedCap.optional().describe('Only if a cap or a freeze is why it ended `budget`'),
  result: Result.nullable().describe('The newest'),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  ...Statement.pick({ minutesBilled: true, charged: true, currency: true, testMoney: true }).shape,
  paidUntil: IsoTime.nullable(),
  heldBecause: z.string().optional().describe('Only while the computer is held, unbilled, for the payment network'),
  maxSpendUsd: z.string().nullable().describe("The hirer's cap, in dollars"),
  maxDurationS: z.int().nullable(),
  needsHuman: NeedsHuman.nullable(),
  control: ControlState,
  screen: z.object({ width: z.int(), height: z.int() }).nullable().describe('The coordinates that actions use'),
  watchers: z.int().describe('How many are being sent pictures now'),
  recording: z
    .object({ url: z.string(), startedAt: IsoTime.describe("The wall time of the video's 0 s") })
    .nullable()
    .describe('Set while it can be fetched'),
  anchors: z.array(Anchor),
  createdAt: IsoTime,
  startedAt: IsoTime.nullable(),
  endedAt: IsoTime.nullable(),
  retainedUntil: IsoTime.nullable(),
});
export type Session = z.infer<typeof Session>;

/** The answer to a hire: the only time that the session's tokens are shown. */
export const HiredSession = Session.extend({
  token: z.string(),
  watchToken: z.string(),
  streamUrl: z.string(),
  watchUrl: z.string(),
  controlUrl: z.string(),
});
export type HiredSession = z.infer<typeof HiredSession>;
