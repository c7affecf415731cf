import { sql } from 'kysely';
import type { Database } from '../../store/database.ts';
import type { CreditsTable } from '../../store/tables/ledger.ts';
import type { PaidBill } from './rows.ts';

/** Credit is kept separately for each payer, payee, network and asset. */
export type CreditKey = Omit<CreditsTable, 'amount'>;

export function creditKeyOf({ payer, offer }: Pick<PaidBill, 'payer' | 'offer'>): CreditKey {
  return { payer, payTo: offer.payTo, network: offer.network, asset: offer.asset };
}

function selectCredit(db: Database, { payer, payTo, network, asset }: CreditKey) {
  return db
    .selectFrom('credits')
    .select('amount')
    .where((row) => row.and({ payer, payTo, network, asset }));
}

export async function readFreeCredit(db: Database, key: CreditKey): Promise<bigint> {
  return BigInt((await selectCredit(db, key).executeTakeFirst())?.amount ?? 0);
}

export async function addCredit(trx: Database, key: CreditKey, amount: bigint): Promise<void> {
  if (amount === 0n) return;
  const { payer, payTo, network, asset } = key;
  await trx
    .insertInto('credits')
    .values({ payer, payTo, network, asset, amount: String(amount) })
    .onConflict((conflict) =>
      conflict
        .columns(['payer', 'payTo', 'network', 'asset'])
        .doUpdateSet({ amount: sql`credits.amount + excluded.amount` }),
    )
    .execute();
}

export async function addToBalance(trx: Database, sessionId: string, amount: bigint): Promise<void> {
  const balance = sql<string>`balance + ${String(amount)}`;
  await trx.updateTable('bills').set({ balance }).where('sessionId', '=', sessionId).execute();
}

/**
 * Moves free credit to a locked bill, and returns the amount moved. If there is less than `wanted`, `ifShort` decides
 * whether to move what there is or nothing.
 */
export async function drawCredit(
  trx: Database,
  bill: PaidBill,
  wanted: bigint,
  ifShort: 'some' | 'none',
): Promise<bigint> {
  if (wanted <= 0n) return 0n;
  const key = creditKeyOf(bill);
  const free = BigInt((await selectCredit(trx, key).forUpdate().executeTakeFirst())?.amount ?? 0);
  if (free === 0n || (free < wanted && ifShort === 'none')) return 0n;
  const drawn = free < wanted ? free : wanted;
  await trx
    .updateTable('credits')
    .set({ amount: String(free - drawn) })
    .where((row) => row.and({ ...key }))
    .execute();
  await addToBalance(trx, bill.sessionId, drawn);
  return drawn;
}
