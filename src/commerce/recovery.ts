import type { CommerceContext } from './context.ts';
import type { PaymentRow } from './ledger/rows.ts';
import { endBill } from './ledger/statements.ts';
import { resolvePayment, sendPayment } from './settlement.ts';

/** A session's row is written moments after its bill. A bill without one after this long was left by a crash. */
const ORPHANED_AFTER_MS = 60_000;
/** A payment can stay open for two days. Once it is this old, it is looked up only at this interval. */
const OLD_PAYMENT_MS = 5 * 60_000;
/** After this many failed look-ups in a row, a payment is looked up last, and less and less often. */
const FAILURES_BEFORE_BACKOFF = 3;
const FIRST_BACKOFF_MS = 10_000;
const LOOKUPS_AT_ONCE = 4;
/** By this age the request that made a withdrawal has stopped waiting for it. */
const RESEND_WITHDRAWAL_AFTER_MS = 30_000;

interface LastLookUp {
  at: number;
  failuresInARow: number;
}

async function closeOrphanedBills({ db, clock }: CommerceContext): Promise<void> {
  const orphans = await db
    .selectFrom('bills')
    .leftJoin('sessions', 'sessions.id', 'bills.sessionId')
    .select('bills.sessionId')
    .where('bills.closedAt', 'is', null)
    .where('bills.nextMinute', '=', 0)
    .where('bills.createdAt', '<', new Date(clock.now() - ORPHANED_AFTER_MS))
    .where('sessions.id', 'is', null)
    .orderBy('bills.sessionId')
    .execute();
  for (const { sessionId } of orphans) await endBill(db, sessionId, 0, clock.now());
}

function isDue({ createdAt }: PaymentRow, last: LastLookUp | undefined, now: number): boolean {
  if (!last) return true;
  const isOld = now - createdAt.getTime() > OLD_PAYMENT_MS;
  const doublings = last.failuresInARow - FAILURES_BEFORE_BACKOFF;
  const backoffMs = doublings < 0 ? 0 : Math.min(FIRST_BACKOFF_MS * 2 ** doublings, OLD_PAYMENT_MS);
  return now - last.at >= (isOld ? OLD_PAYMENT_MS : backoffMs);
}

/** A Solana payment would expire within the usual wait, so it waits for a third of its life. */
function isWorthResending({ createdAt, expiresAt }: PaymentRow, now: number): boolean {
  const [ageMs, lifeMs] = [now - createdAt.getTime(), expiresAt.getTime() - createdAt.getTime()];
  return ageMs >= Math.min(RESEND_WITHDRAWAL_AFTER_MS, lifeMs / 3) && ageMs < lifeMs;
}

/** Returns the upkeep that closes the bills which a crash left, and asks the chains about unresolved payments. */
export function createRecovery(context: CommerceContext): () => Promise<void> {
  const { db, clock } = context;
  const lastLookUps = new Map<string, LastLookUp>();
  const failuresOf = ({ id }: PaymentRow): number => lastLookUps.get(id)?.failuresInARow ?? 0;

  async function resolve(payment: PaymentRow): Promise<void> {
    const found = await resolvePayment(context, payment);
    const now = clock.now();
    lastLookUps.set(payment.id, { at: now, failuresInARow: found === 'no_answer' ? failuresOf(payment) + 1 : 0 });
    // A session sends its own payment again, but nothing else watches over a withdrawal.
    const isWaiting = found === 'open' && payment.withdrawalKey !== null && payment.state === 'pending';
    if (isWaiting && isWorthResending(payment, now)) await sendPayment(context, payment, 'again');
  }

  async function resolveOn(network: string, due: PaymentRow[]): Promise<void> {
    const queue = due.filter((payment) => payment.network === network).sort((a, b) => failuresOf(a) - failuresOf(b));
    // A look-up that fails may take its whole timeout, so a round has only a few of those that keep failing.
    const healthy = queue.filter((payment) => failuresOf(payment) < FAILURES_BEFORE_BACKOFF).length;
    queue.splice(healthy + LOOKUPS_AT_ONCE);
    async function work(): Promise<void> {
      for (let payment = queue.shift(); payment; payment = queue.shift()) await resolve(payment);
    }
    await Promise.all(Array.from({ length: LOOKUPS_AT_ONCE }, work));
  }

  return async () => {
    await closeOrphanedBills(context);
    const unresolved = await db
      .selectFrom('payments')
      .selectAll()
      .where('state', 'in', ['pending', 'refused'])
      .orderBy('id')
      .execute();
    const ids = new Set(unresolved.map(({ id }) => id));
    for (const id of lastLookUps.keys()) if (!ids.has(id)) lastLookUps.delete(id);
    const due = unresolved.filter((payment) => isDue(payment, lastLookUps.get(payment.id), clock.now()));
    const networks = new Set(due.map(({ network }) => network));
    await Promise.all([...networks].map((network) => resolveOn(network, due)));
  };
}
