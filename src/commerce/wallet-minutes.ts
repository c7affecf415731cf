import { toDecimal } from '../base/amounts.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { Offer } from '../protocol/money.ts';
import { nameNetwork } from '../protocol/tokens.ts';
import type { BillParts } from './bill-parts.ts';
import { requireChain } from './context.ts';
import { drawCredit } from './ledger/credit.ts';
import { shortfallThrough } from './ledger/minutes.ts';
import { holdPayment } from './ledger/payments.ts';
import { isPaid, listPayments, lockOpenBill } from './ledger/rows.ts';
import { checkSessionCaps } from './ledger/spend-caps.ts';
import { signFromWallet } from './wallet-keys.ts';

function insufficientFunds(address: string, balance: bigint, wanted: bigint, offer: Offer): AgentComputerError {
  const [has, needs] = [balance, wanted].map((amount) => `${toDecimal(amount, offer.decimals)} ${offer.symbol}`);
  const message = `The wallet holds ${has} on ${nameNetwork(offer.network)} and needs ${needs}: send some to ${address}.`;
  const detail = { address, network: offer.network, asset: offer.asset, balance: String(balance) };
  return new AgentComputerError('insufficient_funds', message, { detail });
}

/** Signs and holds the managed wallet's payment for what credit does not cover. */
export async function topUp({ context, terms, coming }: BillParts, index: number, shortfall: bigint): Promise<void> {
  if (!isPaid(terms) || !terms.spenderId) throw new TypeError('Only a managed wallet can top a bill up.');
  const { offer, payer } = terms;
  const minute = coming.get(index);
  // The balance that was read for the announcement serves the first signature, which saves a call each minute.
  if (!minute.isFunded || minute.signatures > 0) {
    const balance = await requireChain(context, offer.network).balanceOf(payer, offer.asset);
    if (balance < shortfall) throw insufficientFunds(payer, balance, shortfall, offer);
  }
  const draft = await signFromWallet(context, terms.spenderId, { ...offer, amount: String(shortfall) });
  minute.signatures++;
  await context.db.transaction().execute(async (trx) => {
    await lockOpenBill(trx, terms.sessionId);
    await holdPayment(trx, terms, index, draft, context.clock.now());
  });
}

/** Signs for the next minute just before it begins, so that the computer need not wait for the node at the boundary. */
export async function topUpAhead(parts: BillParts, index: number): Promise<void> {
  const shortfall = await parts.context.db.transaction().execute(async (trx) => {
    const bill = await lockOpenBill(trx, parts.terms.sessionId);
    if (!isPaid(bill) || bill.nextMinute !== index) return 0n;
    await checkSessionCaps(trx, bill, index + 1);
    const missing = shortfallThrough(bill, await listPayments(trx, bill.sessionId, index), index);
    return missing - (await drawCredit(trx, bill, missing, 'some'));
  });
  if (shortfall > 0n) await topUp(parts, index, shortfall);
}
