import { toAtomic } from '../base/amounts.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Order, VerifiedOrder } from './billing.ts';
import { takePayment } from './challenge.ts';
import { type CommerceContext, requireChain } from './context.ts';
import { creditKeyOf, drawCredit, readFreeCredit } from './ledger/credit.ts';
import { holdPayment, paymentUsed } from './ledger/payments.ts';
import type { BillRow, PaidBill } from './ledger/rows.ts';
import { checkSessionCaps } from './ledger/spend-caps.ts';
import { endBill } from './ledger/statements.ts';
import { isFree, listOffers, requireOffers } from './offers.ts';
import { SessionBill } from './session-bill.ts';
import { ensureWalletAddress } from './wallet-keys.ts';

type Funding = Pick<PaidBill, 'payer' | 'offer'>;

function spendingOf({ source, accountId, listing, maxSpendUsd }: Order) {
  return {
    accountId,
    spenderId: source.kind === 'wallet' ? source.ownerId : accountId,
    minuteUsd: String(toAtomic(listing.price.usd)),
    maxSpendUsd: maxSpendUsd === undefined ? null : String(toAtomic(maxSpendUsd)),
  };
}

function openBill(
  { db, clock, testMoney }: CommerceContext,
  order: Order,
  sessionId: string,
  funding?: Funding,
): Promise<BillRow> {
  const terms = funding
    ? { source: order.source.kind, payer: funding.payer, offer: JSON.stringify(funding.offer) }
    : { source: 'free' as const };
  return db
    .insertInto('bills')
    .values({
      sessionId,
      agentId: order.listing.agentId,
      createdAt: new Date(clock.now()),
      testMoney,
      ...spendingOf(order),
      ...terms,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
}

function verifyFreeOrder(context: CommerceContext, order: Order): VerifiedOrder {
  return {
    payer: null,
    payment: null,
    async reserve(sessionId, report) {
      await checkSessionCaps(context.db, spendingOf(order), 1);
      return new SessionBill(context, await openBill(context, order, sessionId), report);
    },
  };
}

async function verifyX402Order(
  context: CommerceContext,
  order: Order,
  header: string | undefined,
  resourceUrl: string,
) {
  const offers = requireOffers(order, await listOffers(context, order.listing));
  const slackMs = (order.queueTimeoutS ?? 0) * 1000;
  const due = { offers, minutes: order.prepayMinutes, dueAt: context.clock.now(), slackMs, resourceUrl };
  // The caps are checked first, so that nobody is asked to sign for a hire that will be refused.
  if (!header) await checkSessionCaps(context.db, spendingOf(order), order.prepayMinutes);
  const presented = await takePayment(context, due, header);
  if (presented.used) {
    const { payer, id } = presented.used;
    return { payer, payment: { id, used: true }, reserve: () => Promise.reject(paymentUsed()) };
  }
  const { draft, offer } = presented;
  const funding = { payer: draft.payer, offer };
  const reserve: VerifiedOrder['reserve'] = (sessionId, report) =>
    context.db.transaction().execute(async (trx) => {
      const bill = await openBill({ ...context, db: trx }, order, sessionId, funding);
      await checkSessionCaps(trx, bill, order.prepayMinutes);
      await holdPayment(trx, { ...bill, ...funding }, 0, draft, context.clock.now());
      return new SessionBill(context, bill, report);
    });
  return { payer: draft.payer, payment: { id: draft.id, used: false }, reserve };
}

/**
 * Picks the first offer that credit alone pays for, or else the first that the wallet can afford, or else the first. A
 * lack of funds is left for `reserve` to refuse, because the retry of a hire that emptied the wallet must still reach
 * its stored answer.
 */
async function chooseFunding(context: CommerceContext, order: Order, ownerId: string): Promise<Funding> {
  // $THREE is spent only when it is asked for.
  const offers = requireOffers({ ...order, asset: order.asset ?? 'USDC' }, await listOffers(context, order.listing));
  const choices: { funding: Funding; owed: bigint }[] = [];
  for (const offer of offers) {
    const funding = { offer, payer: await ensureWalletAddress(context, ownerId, requireChain(context, offer.network)) };
    const credit = await readFreeCredit(context.db, creditKeyOf(funding));
    const owed = BigInt(offer.amount) * BigInt(order.prepayMinutes) - credit;
    if (owed <= 0n || offers.length === 1) return funding;
    choices.push({ funding, owed });
  }
  for (const { funding, owed } of choices) {
    const { offer, payer } = funding;
    const balance = requireChain(context, offer.network).balanceOf(payer, offer.asset);
    if (((await balance.catch(ignoreError('reading a balance'))) ?? 0n) >= owed) return funding;
  }
  if (!choices[0]) throw new TypeError('An order has at least one offer.');
  return choices[0].funding;
}

async function verifyWalletOrder(context: CommerceContext, order: Order, ownerId: string): Promise<VerifiedOrder> {
  const { db, clock } = context;
  const funding = await chooseFunding(context, order, ownerId);
  const reserve: VerifiedOrder['reserve'] = async (sessionId, report) => {
    await checkSessionCaps(db, spendingOf(order), order.prepayMinutes);
    const total = BigInt(funding.offer.amount) * BigInt(order.prepayMinutes);
    const { row, credit } = await db.transaction().execute(async (trx) => {
      const opened = await openBill({ ...context, db: trx }, order, sessionId, funding);
      return { row: opened, credit: await drawCredit(trx, { ...opened, ...funding }, total, 'some') };
    });
    const bill = new SessionBill(context, row, report);
    try {
      if (credit < total) await bill.topUp(0, total - credit);
    } catch (error) {
      await endBill(db, sessionId, 0, clock.now());
      throw error;
    }
    return bill;
  };
  return { payer: funding.payer, payment: null, reserve };
}

export async function verifyOrder(context: CommerceContext, order: Order): Promise<VerifiedOrder> {
  const { source } = order;
  if (isFree(order.listing)) return verifyFreeOrder(context, order);
  if (source.kind === 'wallet') return verifyWalletOrder(context, order, source.ownerId);
  return verifyX402Order(context, order, source.header, source.resourceUrl);
}
