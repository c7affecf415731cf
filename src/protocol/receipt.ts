import { z } from 'zod';
import { Isolation, Tier } from './computer-settings.ts';
import { Actor } from './control.ts';
import { IsoTime, Sha256 } from './fields.ts';
import { FileEntry } from './file.ts';
import { ReachedCap, Statement } from './money.ts';
import { InstructionResult, Result } from './result.ts';
import { DrivenBy, EndReason } from './session.ts';

/** What a remote browser cannot give. docs/remote-browsers.md explains each. */
export const LostGuarantee = z.enum(['jail', 'egress_policy', 'sole_control', 'memory_limit', 'file_transfer']);

export const Receipt = z.object({
  version: z.literal(1),
  issuer: z.string(),
  sessionId: z.string(),
  agent: z.object({ id: z.string(), name: z.string() }),
  roomId: z.string().optional().describe("Only for a room's computer"),
  task: z.string().nullable(),
  drivenBy: DrivenBy,
  tier: Tier,
  isolation: Isolation.nullable().describe('Null if no computer was ever claimed'),
  lostGuarantees: z.array(LostGuarantee).optional().describe('Only with a remote browser'),
  signedRequests: z
    .object({ keyId: z.string(), directory: z.string() })
    .optional()
    .describe("Only if the browser's requests were signed, with this key of the agent"),
  startedAt: IsoTime.nullable(),
  endedAt: IsoTime,
  endReason: EndReason,
  reachedCap: ReachedCap.optional().describe('Only if a cap or a freeze is why it ended `budget`'),
  result: Result.nullable().describe("That of the hire's own task or playbook; with neither, the newest"),
  results: z.array(InstructionResult).optional().describe('Each instruction with its result, if there was a follow-up'),
  ...Statement.shape,
  files: z.array(FileEntry),
  recording: z.object({ url: z.string(), sha256: Sha256 }).optional(),
  control: z.array(z.object({ seq: z.int(), ts: z.int(), holder: Actor.nullable() })).describe('Each change of holder'),
  holders: z
    .array(z.object({ holder: Actor, ms: z.int(), turns: z.int() }))
    .describe("Each holder's time and number of grants, summed from `control`"),
  log: z.object({ size: z.int(), root: Sha256 }),
});
export type Receipt = z.infer<typeof Receipt>;

export const SignedReceipt = z.object({ receipt: Receipt, jws: z.string() });
export type SignedReceipt = z.infer<typeof SignedReceipt>;
