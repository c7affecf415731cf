import { decodeJwt } from 'jose';
import type { EventBody, SessionEvent } from '../protocol/event.ts';
import type { Receipt, SignedReceipt } from '../protocol/receipt.ts';
import type { Database } from '../store/database.ts';
import { MerkleTree } from '../verify/merkle.ts';
import { receiptHash } from '../verify/receipt.ts';
import { type Notary, queueAnchor } from './anchors.ts';
import { type Diary, RECEIPT_ENTRY } from './diary.ts';
import { pageThroughEvents, parseEvent, stampEvent, wellFormed } from './event-log.ts';
import type { SigningKeys } from './signing-keys.ts';

export type ReceiptFacts = Omit<Receipt, 'version' | 'log' | 'control' | 'holders'>;

export interface ReceiptDeps {
  db: Database;
  signingKeys: SigningKeys;
  diary: Diary;
  notary: Notary | undefined;
}

/**
 * Signs the receipt, and returns the writes that store it with the log's last event, its diary entry and its anchor.
 * They belong in one transaction, so that whoever sees the session end can fetch them all.
 */
export async function draftReceipt(
  { db, signingKeys, diary, notary }: ReceiptDeps,
  facts: ReceiptFacts,
  lastEvent: EventBody<'lifecycle'>,
): Promise<(transaction: Database) => Promise<void>> {
  const { sessionId, agent, startedAt } = facts;
  const tree = new MerkleTree();
  const control: Receipt['control'] = [];
  // The log is read a page at a time, since it may be far larger than anything else that the server holds.
  for await (const logged of pageThroughEvents(db, sessionId)) {
    await tree.append([logged.body]);
    noteControlChange(control, parseEvent(logged));
  }
  const last = stampEvent(lastEvent, tree.size + 1, Date.parse(facts.endedAt));
  const log = { size: last.seq, root: await (await tree.append([last.body])).root() };
  const receipt: Receipt = {
    version: 1,
    ...wellFormed(facts),
    control,
    holders: holdersOf(control, Date.parse(facts.endedAt)),
    log,
  };
  const jws = await signingKeys.sign(receipt);
  const hash = await receiptHash(receipt);
  // A start that failed cost its hirer nothing, so it must not fill a diary or spend the operator's gas.
  const deed = { agentId: agent.id, type: RECEIPT_ENTRY, payload: { receiptHash: hash }, sourceSkill: null };
  const entry = startedAt ? await diary.sign(deed) : undefined;
  return async (transaction) => {
    await transaction
      .insertInto('events')
      .values({ sessionId, ...last })
      .execute();
    await transaction.insertInto('receipts').values({ sessionId, jws }).execute();
    if (entry) await diary.append(entry, sessionId, transaction);
    if (!entry || !notary) return;
    // The opening anchor is queued again, in case a crash came before it was queued.
    await queueAnchor(transaction, notary, sessionId);
    await queueAnchor(transaction, notary, sessionId, hash);
  };
}

function noteControlChange(changes: Receipt['control'], event: SessionEvent): void {
  if (event.kind !== 'control') return;
  const { seq, ts, holder } = event;
  const before = changes.at(-1)?.holder;
  if (holder?.kind !== before?.kind || holder?.id !== before?.id) changes.push({ seq, ts, holder });
}

/** Totals each holder's time and turns, in the order of their first grant. */
function holdersOf(control: Receipt['control'], endedAt: number): Receipt['holders'] {
  const sums = new Map<string, Receipt['holders'][number]>();
  for (const [index, { holder, ts }] of control.entries()) {
    if (!holder) continue;
    const key = `${holder.kind} ${holder.id}`;
    const { ms, turns } = sums.get(key) ?? { ms: 0, turns: 0 };
    sums.set(key, { holder, ms: ms + Math.max(0, (control[index + 1]?.ts ?? endedAt) - ts), turns: turns + 1 });
  }
  return [...sums.values()];
}

export async function findReceipt(db: Database, sessionId: string): Promise<SignedReceipt | undefined> {
  const row = await db.selectFrom('receipts').select('jws').where('sessionId', '=', sessionId).executeTakeFirst();
  return row && { receipt: decodeJwt<Receipt>(row.jws), jws: row.jws };
}
