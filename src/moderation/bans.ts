import type { Selectable } from 'kysely';
import { AgentComputerError } from '../base/errors.ts';
import type { Ban, BanKind, BanRequest } from '../protocol/abuse.ts';
import type { Account } from '../protocol/account.ts';
import type { Database, Tables } from '../store/database.ts';

/** Everything known about a caller that a ban could name. */
export interface Party {
  account?: Account | null;
  wallet?: string | null;
  address?: string | null;
}

const toBan = (row: Selectable<Tables['bans']>): Ban => ({
  ...row,
  id: String(row.id),
  createdAt: row.createdAt.toISOString(),
});

/** Lists the names under which a party can be banned. A ban on a wallet covers its account, and none covers the owner. */
function listBannableNames({ account, wallet, address }: Party): { kind: BanKind; subject: string }[] {
  if (account?.role === 'owner') return [];
  const named = (kind: BanKind, ...subjects: (string | null | undefined)[]) =>
    subjects.flatMap((subject) => (subject ? [{ kind, subject }] : []));
  return [
    ...named('account', account?.id),
    ...named('wallet', wallet, ...(account?.wallets ?? [])),
    ...named('address', address),
  ];
}

export async function findBan(db: Database, party: Party): Promise<Ban | undefined> {
  const names = listBannableNames(party);
  if (names.length === 0) return undefined;
  const row = await db
    .selectFrom('bans')
    .selectAll()
    .where((ban) => ban.or(names.map((name) => ban.and(name))))
    .executeTakeFirst();
  return row && toBan(row);
}

const WAY_OUT = 'Receipts can still be read, and a wallet emptied: see /docs/abuse.';

export async function requireNotBanned(db: Database, party: Party): Promise<void> {
  const ban = await findBan(db, party);
  if (!ban) return;
  const why = ban.reason ? ` (${ban.reason})` : '';
  throw new AgentComputerError('banned', `The operator has banned this ${ban.kind}${why}. ${WAY_OUT}`);
}

/** Banning twice changes only the reason. */
export async function addBan(db: Database, { kind, subject, reason }: BanRequest): Promise<Ban> {
  const row = await db
    .insertInto('bans')
    .values({ kind, subject, reason })
    .onConflict((conflict) => conflict.columns(['subject', 'kind']).doUpdateSet({ reason: reason ?? null }))
    .returningAll()
    .executeTakeFirstOrThrow();
  return toBan(row);
}

/** Says whether there was such a ban. */
export async function liftBan(db: Database, id: string): Promise<boolean> {
  return (await db.deleteFrom('bans').where('id', '=', id).executeTakeFirst()).numDeletedRows > 0n;
}

/** Lists the bans, newest first. */
export async function listBans(db: Database, limit: number, before?: string): Promise<Ban[]> {
  const all = db.selectFrom('bans').selectAll().orderBy('id', 'desc').limit(limit);
  return (await (before ? all.where('id', '<', before) : all).execute()).map(toBan);
}
