import { z } from 'zod';
import { ComputerSettings, Tier } from './computer-settings.ts';
import { Actor, ControlState, NeedsHuman, QueuePlace } from './control.ts';
import { Dollars, IsoTime, storableText } from './fields.ts';
import { HireRequest, Id, Task } from './hire.ts';
import { Result } from './result.ts';

export const MAX_MEMBERS = 16;

const SameAsHire = z.object(HireRequest.shape).pick({
  tier: true,
  startUrl: true,
  model: true,
  maxSteps: true,
  asset: true,
  network: true,
  maxPriceUsd: true,
  maxPriceThree: true,
  visibility: true,
  record: true,
  profile: true,
  saveProfile: true,
  trustAgent: true,
});

/** What each of the room's computers is hired with, and how its turns are run. */
export const RoomSettings = z.object({
  ...SameAsHire.shape,
  ...ComputerSettings.shape,
  signRequests: z
    .literal(false, "a room's agents share one browser, so its requests are no one agent's. Hire a session instead")
    .optional(),
  maxSpendUsd: HireRequest.shape.maxSpendUsd.describe('For each computer'),
  maxDurationS: z.int().min(1).max(86_400).default(3600).describe('For each computer'),
  idleTimeoutS: z.int().min(1).max(86_400).default(120),
  maxHandOffs: z.int().min(0).max(50).default(8).describe('The turns that members may start after one message'),
  leaseTtlS: z.int().min(1).max(600).default(60).describe('A silent holder loses the lease after this long'),
  maxHoldS: z.int().min(1).max(3600).default(300).describe('After this long, a holder yields to whoever waits'),
});
export type RoomSettings = z.output<typeof RoomSettings>;

export const NewMember = z.strictObject({
  agentId: Id,
  outside: z.boolean().default(false).describe('Your own program drives it, so the server runs no turns for it'),
});
export type NewMember = z.output<typeof NewMember>;
export type MemberInput = z.input<typeof NewMember>;

const RoomName = storableText(100);

export const NewRoom = z.strictObject({
  name: RoomName.default('Room'),
  members: z.array(Id).max(MAX_MEMBERS).default([]).describe("Agents' ids. The first is the lead"),
  ...RoomSettings.shape,
});
export type NewRoom = z.output<typeof NewRoom>;
export type RoomInput = z.input<typeof NewRoom>;

export const RoomChanges = z.strictObject({
  name: RoomName.optional(),
  leadId: Id.optional(),
  maxSpendUsd: Dollars.nullable()
    .optional()
    .describe('For the computer that is running, and later ones. Null is no cap'),
  maxPriceUsd: Dollars.nullable().optional().describe('For later computers. Null is any price'),
  maxPriceThree: Dollars.nullable().optional(),
});
export type RoomChanges = z.infer<typeof RoomChanges>;

export const Member = z.object({ agentId: z.string(), name: z.string(), outside: z.boolean() });
export type Member = z.infer<typeof Member>;

export const RoomTurn = z.object({
  id: z.string(),
  agentId: z.string(),
  messageSeq: z.int().describe('The message that it answers'),
  originSeq: z.int().describe('The message that began its chain of hand-offs'),
  state: z
    .enum(['queued', 'running', 'waiting', 'parked'])
    .describe('`waiting` is for the computer, and becomes `parked` when that takes long'),
});
export type RoomTurn = z.infer<typeof RoomTurn>;

export const NewMessage = z.strictObject({
  text: Task,
  to: z.array(Id).max(MAX_MEMBERS).optional().describe('In place of the members that the text mentions as @Name'),
});
export type NewMessage = z.infer<typeof NewMessage>;

export const RoomMessage = z.object({
  seq: z.int(),
  ts: z.int(),
  from: Actor.extend({ name: z.string() }).nullable().describe("Null for the room's own notices"),
  to: z.array(z.string()).describe("The members' ids"),
  text: z.string(),
  originSeq: z.int().optional().describe('For what a turn says: the message that began its chain'),
  outcome: z
    .enum([...Result.shape.status.options, 'cancelled', 'interrupted'])
    .optional()
    .describe("Set on a turn's last message"),
});
export type RoomMessage = z.infer<typeof RoomMessage>;

export const RoomListing = z.object({
  id: z.string(),
  name: z.string(),
  tier: Tier,
  leadId: z.string().nullable(),
  members: z.array(Member),
  sessionId: z.string().nullable().describe('Its computer, while one is live'),
  createdAt: IsoTime,
});
export type RoomListing = z.infer<typeof RoomListing>;

export const Room = RoomListing.extend({
  isStarting: z.boolean().describe('Whether a computer is on its way'),
  control: ControlState,
  needsHuman: NeedsHuman.nullable(),
  turns: z.array(RoomTurn).describe('Those that are not over, in order'),
  lastSeq: z.int().describe('Of the newest message'),
  maxSpendUsd: z.string().nullable().describe('For each computer'),
  maxPriceUsd: z.string().nullable(),
  limits: z.record(z.enum(['idleTimeoutS', 'maxDurationS', 'maxHandOffs', 'leaseTtlS', 'maxHoldS']), z.int()),
});
export type Room = z.infer<typeof Room>;

export const RoomLease = z.object({ id: z.string(), sessionId: z.string(), ttlS: z.int(), place: QueuePlace });
export type RoomLease = z.infer<typeof RoomLease>;

export type RoomStreamMessage =
  { event: 'room'; data: Room } | { event: 'event'; data: RoomMessage } | { event: 'ping'; data: object };
