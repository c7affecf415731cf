import type { Selectable } from 'kysely';
import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import type { Anchor } from '../protocol/session.ts';
import type { Database, Tables } from '../store/database.ts';

const ATTEMPTS = 5;
/** This is longer than a write can take, so a write is tried again only if its process died. */
const WRITE_LOCK_MS = 120_000;
const BATCH = 500;

/** A chain that the operator can write text to. */
export interface Notary {
  network: string;
  write(text: string): Promise<string>;
}

/** Builds the text that goes on chain. It holds neither the task nor the account. */
export function anchorText(sessionId: string, receiptHash?: string): string {
  return `agent-computer:v1:${receiptHash ? `close:${sessionId}:${receiptHash}` : `open:${sessionId}`}`;
}

/** Queues the anchor that opens a job or, given its receipt's hash, closes it. `writeAnchors` sends it later. */
export async function queueAnchor(
  db: Database,
  { network }: Notary,
  sessionId: string,
  receiptHash?: string,
): Promise<void> {
  const phase = receiptHash ? 'close' : 'open';
  await db
    .insertInto('anchors')
    .values({ sessionId, phase, network, text: anchorText(sessionId, receiptHash), dueAt: new Date(0) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function readAnchors(db: Database, sessionIds: string[]): Promise<Map<string, Anchor[]>> {
  const anchors = new Map(sessionIds.map((id): [string, Anchor[]] => [id, []]));
  if (sessionIds.length === 0) return anchors;
  const rows = await db.selectFrom('anchors').selectAll().where('sessionId', 'in', sessionIds).orderBy('id').execute();
  for (const { sessionId, phase, state, network, transaction } of rows) {
    anchors.get(sessionId)?.push({ phase, state, network, transaction });
  }
  return anchors;
}

interface AnchorWork {
  db: Database;
  notary: Notary;
  clock: Clock;
  logger: Logger;
  /** The first wait after a failure. Each later one is twice as long. */
  retryMs: number;
}

/** Writes the anchors that are due, in order. One that keeps failing is recorded as a gap. */
export async function writeAnchors(work: AnchorWork, signal: AbortSignal): Promise<void> {
  const { db, notary, clock } = work;
  const isDue = { state: 'pending', network: notary.network } as const;
  const pending = await db
    .selectFrom('anchors')
    .selectAll()
    .where((row) => row.and(isDue))
    .orderBy('id')
    .limit(BATCH)
    .execute();
  const waiting = new Set<string>();
  for (const anchor of pending) {
    if (signal.aborted) return;
    const isDone =
      !waiting.has(anchor.sessionId) && anchor.dueAt.getTime() <= clock.now() && (await attempt(work, anchor));
    // A job is never closed before it is opened.
    if (!isDone) waiting.add(anchor.sessionId);
  }
}

async function attempt(work: AnchorWork, anchor: Selectable<Tables['anchors']>): Promise<boolean> {
  const { db, notary, clock, logger, retryMs } = work;
  const update = db.updateTable('anchors').where('id', '=', anchor.id);
  const attempts = anchor.attempts + 1;
  const lock = update
    .where('attempts', '=', anchor.attempts)
    .set({ attempts, dueAt: new Date(clock.now() + WRITE_LOCK_MS) });
  if ((await lock.executeTakeFirst()).numUpdatedRows === 0n) return false;
  const transaction = await notary.write(anchor.text).catch((error) => {
    logger.warn({ sessionId: anchor.sessionId, attempts, error: messageOf(error) }, 'could not write an anchor');
    return null;
  });
  const state = transaction ? 'written' : attempts >= ATTEMPTS ? 'gap' : 'pending';
  await update.set({ state, transaction, dueAt: new Date(clock.now() + retryMs * 2 ** anchor.attempts) }).execute();
  return state !== 'pending';
}
