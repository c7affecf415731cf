import { sql } from 'kysely';
import { toDecimal } from '../../base/amounts.ts';
import { messageOf } from '../../base/errors.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Chain, SeenTransfer } from '../chains/chain.ts';
import type { CommerceContext } from '../context.ts';

/** Providers limit how many addresses one search may name. */
const ADDRESSES_AT_ONCE = 200;
/** A page of transfers takes about this many calls. */
const CALLS_PER_PAGE = 3;

/** Waits for the share of a second that so many calls to a node may take. */
export type Pace = (calls: number) => Promise<void>;

/** Returns the managed wallets, and the addresses outside them at which agents are or were paid. */
async function listAddresses({ db }: CommerceContext, chain: Chain): Promise<{ managed: Set<string>; all: string[] }> {
  const wallets = await db.selectFrom('wallets').select('address').where('family', '=', chain.family).execute();
  const payees = await sql<{ address: string | null }>`
    select pay_to->>${chain.family}::text as address from agents
    union select offer->>'payTo' from bills where offer->>'network' = ${chain.network}`.execute(db);
  const managed = new Set(wallets.map(({ address }) => address));
  const named = payees.rows.flatMap(({ address }) => chain.parseAddress(address ?? '') ?? []);
  return { managed, all: [...new Set([...managed, ...named])] };
}

async function isRecorded({ db }: CommerceContext, { paymentId }: SeenTransfer): Promise<boolean> {
  const payment = db
    .selectFrom('payments')
    .select('id')
    .where('id', '=', paymentId ?? '');
  return (await payment.where('state', 'in', ['pending', 'refused', 'settled']).executeTakeFirst()) !== undefined;
}

function describeUnrecorded(
  { network, tokens }: Chain,
  { asset, amount, payer, payTo, transaction, at }: SeenTransfer,
): string {
  const token = tokens.find((each) => each.asset === asset);
  const sum = token ? `${toDecimal(amount, token.decimals)} ${token.symbol}` : amount;
  return `The ledger lacks ${sum} from ${payer} to ${payTo}, in ${transaction} on ${nameNetwork(network)} at ${new Date(at).toISOString()}.`;
}

/**
 * Searches a chain for money that this server moved and that its ledger does not have, as after a restore. That is any
 * transfer out of a managed wallet, and any x402 payment to one of its payees. Deposits are not the ledger's business.
 */
export async function findUnrecorded(
  context: CommerceContext,
  chain: Chain,
  since: number,
  pace: Pace,
): Promise<string[]> {
  const { managed, all } = await listAddresses(context, chain);
  const watched = new Set(all);
  // A transfer between two watched addresses can be seen in two searches.
  const problems = new Map<string, string>();

  async function isOurs({ payer, payTo, paymentId, transaction }: SeenTransfer): Promise<boolean> {
    if (managed.has(payer)) return true;
    if (!paymentId || !watched.has(payTo)) return false;
    // A payee may also sell elsewhere. Where a facilitator settles for us, the two cannot be told apart.
    if ((await chain.status()).gas === null) return true;
    await pace(1);
    return (await chain.readFee(transaction)) > 0n;
  }

  async function search(addresses: string[]): Promise<void> {
    let cursor: string | undefined;
    do {
      await pace(CALLS_PER_PAGE);
      const page = await chain.listTransfers({ addresses, since, cursor });
      for (const transfer of page.transfers) {
        if ((await isRecorded(context, transfer)) || !(await isOurs(transfer))) continue;
        const problem = describeUnrecorded(chain, transfer);
        problems.set(transfer.paymentId ?? problem, problem);
      }
      if (page.isCutShort) {
        problems.set(
          'history',
          `The node of ${nameNetwork(chain.network)} keeps too little history to search. Use another, or fewer --days.`,
        );
      }
      cursor = page.cursor ?? undefined;
    } while (cursor);
  }

  try {
    for (let start = 0; start < all.length; start += ADDRESSES_AT_ONCE) {
      await search(all.slice(start, start + ADDRESSES_AT_ONCE));
    }
  } catch (error) {
    problems.set(
      'failure',
      `The search of ${nameNetwork(chain.network)} for missing transfers failed: ${messageOf(error)}`,
    );
  }
  return [...problems.values()];
}
