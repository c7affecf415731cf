import { sql } from 'kysely';
import { toAtomic, toDecimal } from '../base/amounts.ts';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import { DEFAULT_AGENT_ID } from '../protocol/defaults.ts';
import type { Withdrawal, WithdrawalRequest } from '../protocol/money.ts';
import { nameNetwork } from '../protocol/tokens.ts';
import type { Database } from '../store/database.ts';
import type { Chain, Token } from './chains/chain.ts';
import type { CommerceContext } from './context.ts';
import type { PaymentRow } from './ledger/rows.ts';
import { DAY_MS } from './ledger/spend-caps.ts';
import { paymentView } from './ledger/statements.ts';
import { resolvePayment, sendPayment } from './settlement.ts';
import { ensureWalletAddress, signFromWallet } from './wallet-keys.ts';

/** Withdrawals are limited because the operator pays the network fee for each. */
const MAX_PER_DAY = 20;
const LISTED = 100;
/** With real money, a withdrawal is worth at least this, and at least so many times its fee. */
const MIN_USD = toAtomic('0.10');
const MIN_FEES = 10n;
/** $THREE is valued at the default agent's two prices or, if that agent takes none, at these. */
const ASSUMED_PRICE = { usd: '0.02', three: '5' };

export async function findMinWithdrawal(context: CommerceContext, chain: Chain, token: Token): Promise<bigint> {
  if (context.testMoney) return 1n;
  const fees = (await chain.status()).feeUsd * MIN_FEES;
  // Whole cents keep the figure that a person was shown from going out of date with each block.
  const usd = fees > MIN_USD ? (fees / 10_000n + 1n) * 10_000n : MIN_USD;
  if (token.symbol === 'USDC') return usd;
  const house = context.db.selectFrom('agents').select('prices').where('id', '=', DEFAULT_AGENT_ID);
  const listed = (await house.executeTakeFirst())?.prices?.browser;
  const price = listed?.three ? { usd: listed.usd, three: listed.three } : ASSUMED_PRICE;
  return (usd * toAtomic(price.three, token.decimals)) / toAtomic(price.usd);
}

function selectWithdrawals(db: Database, ownerId: string) {
  return db.selectFrom('payments').selectAll().where('spenderId', '=', ownerId).where('withdrawalKey', 'is not', null);
}

function findWithdrawal(db: Database, ownerId: string, key: string): Promise<PaymentRow | undefined> {
  return selectWithdrawals(db, ownerId).where('withdrawalKey', '=', key).executeTakeFirst();
}

function viewOf(row: PaymentRow): Withdrawal {
  const reason = row.state === 'settled' ? null : row.reason;
  const view = { ...paymentView(row), key: row.withdrawalKey ?? '', createdAt: row.createdAt.toISOString(), reason };
  return row.state === 'released' ? { ...view, state: 'failed' } : view;
}

export async function listWithdrawals(context: CommerceContext, ownerId: string): Promise<Withdrawal[]> {
  const rows = await selectWithdrawals(context.db, ownerId).orderBy('createdAt', 'desc').limit(LISTED).execute();
  return rows.map(viewOf);
}

function parseTerms(context: CommerceContext, { to, asset, amount }: WithdrawalRequest) {
  for (const chain of context.chains) {
    const payTo = chain.parseAddress(to);
    if (!payTo) continue;
    const token = chain.tokens.find(({ symbol }) => symbol === asset);
    if (!token) throw invalidField('asset', `${asset} is not held on ${nameNetwork(chain.network)}`);
    const terms = { network: chain.network, asset: token.asset, payTo, amount: String(BigInt(amount)) };
    return { chain, token, terms };
  }
  throw invalidField('to', 'is not an address on a network of this server; check it for a typing error');
}

/** Writes a new withdrawal as pending. Returns undefined if another request with the same key came first. */
async function record(context: CommerceContext, ownerId: string, key: string, request: WithdrawalRequest) {
  const { chain, token, terms } = parseTerms(context, request);
  const address = await ensureWalletAddress(context, ownerId, chain);
  if (address === terms.payTo) throw invalidField('to', 'is this same wallet');
  const least = await findMinWithdrawal(context, chain, token);
  if (BigInt(terms.amount) < least) {
    const inWords = `${toDecimal(least, token.decimals)} ${token.symbol}`;
    throw invalidField('amount', `must be at least ${least} (${inWords}), since the operator pays the network's fee`);
  }
  if (!(await chain.canReceive(terms.payTo, token.asset))) {
    const why = chain.family === 'solana' ? 'it needs a token account first' : 'tokens sent there would be lost';
    throw invalidField('to', `cannot receive ${token.symbol}: ${why}`);
  }
  const balance = await chain.balanceOf(address, token.asset);
  if (balance < BigInt(terms.amount)) {
    if (await findWithdrawal(context.db, ownerId, key)) return undefined;
    const held = `${toDecimal(balance, token.decimals)} ${token.symbol}`;
    throw invalidField('amount', `the wallet holds only ${balance} (${held}) on ${nameNetwork(chain.network)}`);
  }
  const draft = await signFromWallet(context, ownerId, terms);
  const now = context.clock.now();

  return context.db.transaction().execute(async (trx) => {
    await sql`select from wallets where address = ${address} for update`.execute(trx);
    if (await findWithdrawal(trx, ownerId, key)) return undefined;
    const today = await selectWithdrawals(trx, ownerId)
      .where('createdAt', '>', new Date(now - DAY_MS))
      .execute();
    if (today.length >= MAX_PER_DAY) {
      const message = `A wallet makes at most ${MAX_PER_DAY} withdrawals in 24 hours: try again later.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS: 3600 });
    }
    return trx
      .insertInto('payments')
      .values({
        ...draft,
        state: 'pending',
        spenderId: ownerId,
        withdrawalKey: key,
        usd: '0',
        createdAt: new Date(now),
      })
      .returningAll()
      .executeTakeFirst();
  });
}

/**
 * Moves tokens out of a managed wallet. Only one transfer is ever signed for a key, and it can settle only once, so no
 * retry, race or crash pays twice. Caps and the freeze do not apply.
 */
export async function withdraw(context: CommerceContext, ownerId: string, key: string, request: WithdrawalRequest) {
  const stored = selectWithdrawals(context.db, ownerId).where('withdrawalKey', '=', key);
  const fresh = (await stored.executeTakeFirst()) ? undefined : await record(context, ownerId, key, request);
  if (fresh) {
    await sendPayment(context, fresh, 'first');
    return viewOf(await stored.executeTakeFirstOrThrow());
  }
  const earlier = await stored.executeTakeFirstOrThrow();
  const { asset, payTo, amount } = parseTerms(context, request).terms;
  if (earlier.asset !== asset || earlier.payTo !== payTo || earlier.amount !== amount) {
    throw new AgentComputerError('idempotency_conflict', 'This Idempotency-Key was used for another withdrawal.');
  }
  if (earlier.state === 'settled' || earlier.state === 'released') return viewOf(earlier);
  if ((await resolvePayment(context, earlier)) === 'open') await sendPayment(context, earlier, 'again');
  return viewOf(await stored.executeTakeFirstOrThrow());
}
