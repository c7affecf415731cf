import { decodeJwt } from 'jose';
import type { EventBody } from '../protocol/event.ts';
import type { Receipt, SignedReceipt } from '../protocol/receipt.ts';
import type { Database } from '../store/database.ts';
import { merkleRoot } from '../verify/merkle.ts';
import { readEvents, stampEvent, wellFormed } from './event-log.ts';
import type { SigningKeys } from './signing-keys.ts';

export type ReceiptFacts = Omit<Receipt, 'version' | 'log'>;

/**
 * Signs the receipt, and returns the writes that store it with the log's last event. They belong in one transaction,
 * so that whoever sees the session end can fetch its receipt.
 */
export async function draftReceipt(
  db: Database,
  keys: SigningKeys,
  facts: ReceiptFacts,
  lastEvent: EventBody<'lifecycle'>,
): Promise<(transaction: Database) => Promise<void>> {
  const { sessionId } = facts;
  const earlier = await readEvents(db, sessionId);
  const last = stampEvent(lastEvent, earlier.length + 1, Date.parse(facts.endedAt));
  const root = await merkleRoot([...earlier, last].map((event) => event.body));
  const receipt: Receipt = { version: 1, ...wellFormed(facts), log: { size: last.seq, root } };
  const jws = await keys.sign(receipt);
  return async (transaction) => {
    await transaction
      .insertInto('events')
      .values({ sessionId, ...last })
      .execute();
    await transaction.insertInto('receipts').values({ sessionId, jws }).execute();
  };
}

export async function findReceipt(db: Database, sessionId: string): Promise<SignedReceipt | undefined> {
  const row = await db.selectFrom('receipts').select('jws').where('sessionId', '=', sessionId).executeTakeFirst();
  return row && { receipt: decodeJwt<Receipt>(row.jws), jws: row.jws };
}
