import { newId } from '../../base/id.ts';
import type { Delivery } from '../../protocol/webhook.ts';
import type { Database } from '../../store/database.ts';
import type { SessionRecord } from '../records.ts';
import type { Notice } from './notice.ts';

/** A session that asks for a person in a loop must not flood anyone. */
const MAX_REQUESTS_FOR_HELP = 100;
const MAX_MAILS_PER_HOUR = 30;
const HOUR_MS = 3_600_000;
const TOO_MANY = { state: 'failed', problem: `An address gets ${MAX_MAILS_PER_HOUR} of each type an hour.` } as const;

// A delivery is stored first and sent by `deliverNotices`, so that a crash loses none.

/** Tells the session's own webhook and its account's channels. */
export async function queueSessionNotice(db: Database, record: SessionRecord, notice: Notice): Promise<void> {
  const { id: sessionId, accountId, sealedWebhook, partOf } = record;
  if (notice.type === 'session.needs_human' && (await hasAskedTooOften(db, sessionId))) return;
  if (sealedWebhook) await db.insertInto('deliveries').values(newDelivery(notice, sessionId)).execute();
  // A person is told once that a run has failed, and not again for its session.
  const skipsMail = partOf !== null && notice.type === 'session.ended';
  if (accountId) await queueAccountNotice(db, accountId, notice, { sessionId, skipsMail });
}

/** A notice that quotes a session names it in `sessionId`, and is erased with it. */
export async function queueAccountNotice(
  db: Database,
  accountId: string,
  notice: Notice,
  { sessionId = null, skipsMail = false }: { sessionId?: string | null; skipsMail?: boolean } = {},
): Promise<void> {
  const confirmed = db.selectFrom('channels').selectAll().where('codeDigest', 'is', null);
  const isFailure = !('outcome' in notice.data) || notice.data.outcome === 'failed';
  for (const { id, kind, events, failuresOnly } of await confirmed.where('accountId', '=', accountId).execute()) {
    if ((events && !events.includes(notice.type)) || (failuresOnly && !isFailure)) continue;
    if (kind === 'email' && skipsMail) continue;
    // A pause is the last that is heard of a job, so it always goes out.
    const isOverLimit = kind === 'email' && notice.type !== 'job.paused' && (await hasHadEnough(db, id, notice));
    const delivery = { ...newDelivery(notice, sessionId), channelId: id, ...(isOverLimit && TOO_MANY) };
    await db.insertInto('deliveries').values(delivery).execute();
  }
}

function newDelivery({ type, data }: Notice, sessionId: string | null) {
  const now = new Date();
  return { id: newId('msg'), sessionId, type, data: JSON.stringify(data), createdAt: now, dueAt: now };
}

async function hasAskedTooOften(db: Database, sessionId: string): Promise<boolean> {
  const ofSession = db.selectFrom('deliveries').select('channelId').where('sessionId', '=', sessionId);
  const full = ofSession.groupBy('channelId').having(({ fn }) => fn.countAll(), '>=', MAX_REQUESTS_FOR_HELP);
  return (await full.executeTakeFirst()) !== undefined;
}

/** Each type has its own limit, so that many missed runs cannot crowd out a failure. */
async function hasHadEnough(db: Database, channelId: string, { type }: Notice): Promise<boolean> {
  const recent = db
    .selectFrom('deliveries')
    .select('id')
    .where((row) => row.and({ channelId, type }))
    .where('createdAt', '>', new Date(Date.now() - HOUR_MS))
    .where('state', '!=', 'failed');
  return (await recent.limit(MAX_MAILS_PER_HOUR).execute()).length === MAX_MAILS_PER_HOUR;
}

export function selectDeliveries(db: Database) {
  return db.selectFrom('deliveries').select(['id', 'type', 'state', 'attempts', 'problem']);
}

/** Lists what the session's own webhook was sent. */
export function listDeliveries(db: Database, sessionId: string): Promise<Delivery[]> {
  const own = selectDeliveries(db).where('sessionId', '=', sessionId).where('channelId', 'is', null);
  return own.orderBy('createdAt').execute();
}
