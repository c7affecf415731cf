import { toAtomic } from '../base/amounts.ts';
import { hasCode } from '../base/errors.ts';
import type { Order, VerifiedOrder } from './billing.ts';
import { takePayment } from './challenge.ts';
import { type CommerceContext, requireChain } from './context.ts';
import { declareHireExtensions } from './extensions.ts';
import { creditKeyOf, drawCredit, readFreeCredit } from './ledger/credit.ts';
import { findPayment, holdPayment, paymentUsed } from './ledger/payments.ts';
import type { BillRow, PaidBill, PaymentRow } from './ledger/rows.ts';
import { checkSessionCaps } from './ledger/spend-caps.ts';
import { endBill } from './ledger/statements.ts';
import { isFree, type Market, networkUnavailable, readMarket, requireAgreedPrice, requireOffers } from './offers.ts';
import { decodePaymentHeader, readSigned } from './payment-header.ts';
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

function verifiedByUsedPayment({ payer, id }: PaymentRow): VerifiedOrder {
  return { payer, payment: { id, used: true }, reserve: () => Promise.reject(paymentUsed()) };
}

async function verifyX402Order(
  context: CommerceContext,
  order: Order,
  header: string | undefined,
  resourceUrl: string,
) {
  const sent = await decodePaymentHeader(header);
  const signed = sent && readSigned(context.chains, sent)?.signed;
  // A retry must reach its stored answer, even after a change of price or while the network is down.
  const known = signed && (await findPayment(context.db, signed.id));
  if (known) return verifiedByUsedPayment(known);
  requireAgreedPrice(order);
  const market = await readMarket(context, order.listing);
  const outage = sent && market.outages.get(sent.accepted.network);
  if (outage) throw networkUnavailable([outage]);
  const offers = requireOffers(order, market);
  const extensions = declareHireExtensions(order.isDiscoverable === true);
  const slackMs = (order.queueTimeoutS ?? 0) * 1000;
  const due = { offers, minutes: order.prepayMinutes, dueAt: context.clock.now(), slackMs, resourceUrl, extensions };
  // The caps are checked first, so that nobody is asked to sign for a hire that will be refused.
  if (!header) await checkSessionCaps(context.db, spendingOf(order), order.prepayMinutes);
  const presented = await takePayment(context, { ...due, outages: [...market.outages.values()] }, header);
  if (presented.used) return verifiedByUsedPayment(presented.used);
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
 * its stored answer. The networks whose balance cannot be read are added to the market's outages.
 */
async function chooseFunding(
  context: CommerceContext,
  order: Order,
  ownerId: string,
  market: Market,
): Promise<Funding> {
  // $THREE is spent only when it is asked for.
  const offers = requireOffers({ ...order, asset: order.asset ?? 'USDC' }, market);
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
    try {
      if ((await requireChain(context, offer.network).balanceOf(payer, offer.asset)) >= owed) return funding;
    } catch (error) {
      if (!hasCode(error, 'chain_unavailable')) throw error;
      market.outages.set(offer.network, error.message);
    }
  }
  if (!choices[0]) throw new TypeError('An order has at least one offer.');
  return choices[0].funding;
}

async function verifyWalletOrder(context: CommerceContext, order: Order, ownerId: string): Promise<VerifiedOrder> {
  const { db, clock } = context;
  requireAgreedPrice(order);
  const market = await readMarket(context, order.listing);
  const funding = await chooseFunding(context, order, ownerId, market);
  const reserve: VerifiedOrder['reserve'] = async (sessionId, report) => {
    await checkSessionCaps(db, spendingOf(order), order.prepayMinutes);
    const total = BigInt(funding.offer.amount) * BigInt(order.prepayMinutes);
    const { row, credit } = await db.transaction().execute(async (trx) => {
      const opened = await openBill({ ...context, db: trx }, order, sessionId, funding);
      return { row: opened, credit: await drawCredit(trx, { ...opened, ...funding }, total, 'some') };
    });
    const bill = new SessionBill(context, row, report);
    try {
      if (credit < total) await bill.reserveFromWallet(total - credit);
    } catch (error) {
      await endBill(db, sessionId, 0, clock.now());
      // The wallet's money may be on the network that is down, so its owner is not told to add any.
      const isInDoubt = hasCode(error, 'insufficient_funds') && !order.network && market.outages.size > 0;
      throw isInDoubt ? networkUnavailable(market.outages.values()) : error;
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
