import type { Generated } from 'kysely';
import type { BanKind } from '../../protocol/abuse.ts';

export interface AbuseTables {
  bans: { id: Generated<string>; kind: BanKind; subject: string; reason: string | null; createdAt: Generated<Date> };
  /** Only the open ones. `address` is the reporter's. */
  reports: { id: Generated<string>; sessionId: string; text: string; address: string; createdAt: Generated<Date> };
  /** The network address that a session was hired from. */
  origins: { sessionId: string; address: string; createdAt: Generated<Date> };
}
