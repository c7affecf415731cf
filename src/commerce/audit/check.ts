import { messageOf } from '../../base/errors.ts';
import type { LedgerQuery, LedgerReport } from '../../protocol/money.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Chain } from '../chains/chain.ts';
import { type CommerceContext, isFromOldTestChain } from '../context.ts';
import { DAY_MS } from '../ledger/spend-caps.ts';
import { checkConsistency } from './consistency.ts';
import { findUnrecorded, type Pace } from './unrecorded.ts';

/** The search reads every block's logs, in steps as small as five blocks, so by default it does not reach far. */
const SEARCHED_DAYS = 7;
/** A node that fails this often in a row is not asked about the rest. */
const MAX_FAILURES = 3;
const TRANSFER = ['network', 'transaction', 'asset', 'payer', 'payTo', 'amount', 'testMoney', 'localChain'] as const;

/** Payments are grouped, because one transaction may carry several, even equal ones. The newest come first. */
function listSettled({ db }: CommerceContext, since: number) {
  return db
    .selectFrom('payments')
    .select(TRANSFER)
    .select(({ fn }) => [fn.countAll<string>().as('count'), fn.max('createdAt').as('madeAt')])
    .where('state', '=', 'settled')
    .groupBy(TRANSFER)
    .having(({ fn }) => fn.max('createdAt'), '>=', new Date(since))
    .orderBy('madeAt', 'desc')
    .execute();
}

type Group = Awaited<ReturnType<typeof listSettled>>[number];

const countOf = (groups: Group[]): number => groups.reduce((sum, { count }) => sum + Number(count), 0);

async function confirmSettled(chain: Chain, groups: Group[], pace: Pace, now: number): Promise<string[]> {
  const problems: string[] = [];
  let failures = 0;
  let isOldestMissing = false;
  for (const [index, { transaction, count, madeAt, ...transfer }] of groups.entries()) {
    if (failures === MAX_FAILURES)
      return [...problems, `${groups.length - index} more on ${nameNetwork(chain.network)} were not checked.`];
    await pace(1);
    try {
      const made = await chain.countTransfers(transaction ?? '', transfer);
      failures = 0;
      isOldestMissing = made === 0 && madeAt.getTime() < now - DAY_MS;
      if (made >= Number(count)) continue;
      const what = `${transfer.amount} from ${transfer.payer} to ${transfer.payTo}`;
      problems.push(
        `The ledger has ${count} payment(s) of ${what} in ${transaction}, but ${nameNetwork(chain.network)} shows ${made}.`,
      );
    } catch (error) {
      failures += 1;
      problems.push(`${transaction} could not be checked: ${messageOf(error)}`);
    }
  }
  if (isOldestMissing) {
    problems.push(
      `The node of ${nameNetwork(chain.network)} may have dropped its oldest history. Use one that keeps it, or --days.`,
    );
  }
  return problems;
}

/** Checks the ledger against itself and against the chains. It changes nothing. */
export async function checkLedger(
  context: CommerceContext,
  { days, rate }: LedgerQuery,
  signal?: AbortSignal,
): Promise<LedgerReport> {
  const { db, clock, chains, localChain } = context;
  const now = clock.now();
  const problems = await checkConsistency(db);
  const settled = await listSettled(context, days ? now - days * DAY_MS : 0);
  const groups = settled.filter((group) => !isFromOldTestChain(context, group));
  const searchedDays = days ?? SEARCHED_DAYS;

  async function pace(calls: number): Promise<void> {
    signal?.throwIfAborted();
    if (!localChain) await clock.sleep((calls * 1000) / rate, signal);
  }
  async function checkChain(chain: Chain): Promise<string[]> {
    const own = groups.filter(({ network }) => network === chain.network);
    const unconfirmed = await confirmSettled(chain, own, pace, now);
    return [...unconfirmed, ...(await findUnrecorded(context, chain, now - searchedDays * DAY_MS, pace))];
  }
  problems.push(...(await Promise.all(chains.map(checkChain))).flat());
  for (const network of new Set(groups.map((group) => group.network))) {
    if (chains.some((chain) => chain.network === network)) continue;
    problems.push(
      `The payments on ${nameNetwork(network)} could not be checked: this server is not set up for that network.`,
    );
  }

  const unresolved = await db
    .selectFrom('payments')
    .select(['id', 'network', 'testMoney', 'localChain'])
    .where('state', 'in', ['pending', 'refused'])
    .execute();
  const { minutes } = await db
    .selectFrom('minutes')
    .select(({ fn }) => fn.countAll<string>().as('minutes'))
    .where('refundedAt', 'is', null)
    .executeTakeFirstOrThrow();
  return {
    ok: problems.length === 0,
    payments: countOf(groups),
    earlierTestPayments: countOf(settled) - countOf(groups),
    minutes: Number(minutes),
    unresolved: unresolved.filter((payment) => !isFromOldTestChain(context, payment)).map(({ id }) => id),
    problems,
    searchedDays,
  };
}
