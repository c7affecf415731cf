import { z } from 'zod';
import { IsoTime, storableText } from './fields.ts';
import { Session } from './session.ts';

export const BanKind = z.enum(['account', 'wallet', 'address']);
export type BanKind = z.infer<typeof BanKind>;

export const BanRequest = z.strictObject({
  kind: BanKind,
  subject: storableText(64).describe("An account's id, a wallet's address or an IP address"),
  reason: storableText(500).optional().describe('The banned party is told this'),
});
export type BanRequest = z.infer<typeof BanRequest>;

export const Ban = z.object({
  id: z.string(),
  kind: BanKind,
  subject: z.string(),
  reason: z.string().nullable(),
  createdAt: IsoTime,
});
export type Ban = z.infer<typeof Ban>;

/** What the operator sees of anyone's session: who hired it, but nothing of what a private one does. */
export const OverseenSession = Session.pick({
  id: true,
  agent: true,
  tier: true,
  visibility: true,
  status: true,
  endReason: true,
  createdAt: true,
}).extend({
  task: z.string().nullable().describe('Null unless the session is public'),
  hirer: z.object({ account: z.string().nullable(), wallet: z.string().nullable(), address: z.string().nullable() }),
});
export type OverseenSession = z.infer<typeof OverseenSession>;

export const Report = z.object({
  id: z.string(),
  text: z.string(),
  address: z.string().describe("The reporter's network address"),
  createdAt: IsoTime,
  session: OverseenSession,
});
export type Report = z.infer<typeof Report>;
