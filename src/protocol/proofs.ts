import { z } from 'zod';
import { SessionEvent } from './event.ts';
import { IsoTime, Sha256 } from './fields.ts';
import { Payment } from './money.ts';
import { SignedReceipt } from './receipt.ts';
import { Anchor } from './session.ts';

/** The root of the first `size` events, which the operator signs while the session runs. */
export const Checkpoint = z.object({
  checkpoint: z.literal(1),
  issuer: z.string(),
  sessionId: z.string(),
  size: z.int(),
  root: Sha256,
  ts: z.int(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

export const SignedCheckpoint = Checkpoint.extend({ jws: z.string() });
export type SignedCheckpoint = z.infer<typeof SignedCheckpoint>;

/** One event, and its RFC 6962 audit path to the receipt's root. */
export const EventProof = z.object({ event: SessionEvent, path: z.array(Sha256) });
export type EventProof = z.infer<typeof EventProof>;

/** An entry of an agent's diary, with three.ws's field names. */
export const DiaryEntry = z.object({
  id: z.string(),
  agent_id: z.string(),
  type: z.string(),
  payload: z.record(z.string(), z.unknown()),
  source_skill: z.string().nullable(),
  signature: z.string(),
  signer_address: z.string(),
  created_at: IsoTime,
});
export type DiaryEntry = z.infer<typeof DiaryEntry>;

/** Everything that a stranger needs to verify a session, except the server's public keys. */
export const Bundle = SignedReceipt.extend({
  events: z.array(SessionEvent),
  anchors: z.array(Anchor),
  diary: DiaryEntry.nullable(),
  paymentsNow: z.array(Payment).describe('Unsigned: shows a payment that settled after the receipt was signed'),
});
export type Bundle = z.infer<typeof Bundle>;
