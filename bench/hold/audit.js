// Shows that each minute was billed once, from four records: the event logs, the receipts, the ledger and the chain.
import { createPublicClient, http, parseAbiItem } from 'viem';
import { verifyReceipt } from '../../dist/sdk/index.js';
import { sum } from '../table.js';

const TRANSFER = parseAbiItem('event Transfer(address indexed from, address indexed to, uint256 value)');
/** A timer can fire this much before the wall clock says that it is due. */
const EARLY_MS = 5;
/** And this much after, on a busy machine. */
const LATE_MS = 1000;

async function eventsOf(product, id) {
  const all = [];
  for (let after = 0; ; after = all.at(-1).seq) {
    const { events, next } = await product.get(`/api/sessions/${id}/events?cursor=${after}`);
    all.push(...events);
    if (!next) return all;
  }
}

async function auditSession({ product, jwks, minutes, minuteMs, price, fail }, { id, stoppedAt }) {
  const check = (isRight, problem) => isRight || fail(`${id} ${problem}.`);
  const events = await eventsOf(product, id);
  const receipt = await verifyReceipt({ ...(await product.get(`/api/sessions/${id}/receipt`)), events }, jwks);
  const { minutesBilled, payments, charged, endReason } = receipt;
  const billed = events.filter(({ kind, state }) => kind === 'payment' && state === 'settled');
  const lengths = billed.slice(1).map(({ ts }, index) => ts - billed[index].ts);
  const logged = billed.map(({ minute, transaction }) => `${minute} ${transaction}`);
  const signed = payments.map(({ transaction }, minute) => `${minute} ${transaction}`);
  check(endReason === 'stopped', `ended by itself, as ${endReason}`);
  check(minutesBilled >= minutes, `was billed only ${minutesBilled} minutes`);
  check(payments.length === minutesBilled, `has ${payments.length} payments for ${minutesBilled} minutes`);
  check(logged.join() === signed.join(), 'has other payments in its log than in its receipt');
  check(BigInt(charged) === price * BigInt(minutesBilled), `was charged ${charged} for ${minutesBilled} minutes`);
  // A computer runs on while its payment settles, so a late payment may be followed by one that is on time.
  const isAhead = ({ ts }, minute) => ts < billed[0].ts + minute * minuteMs - EARLY_MS;
  check(!billed.some(isAhead), 'was billed for a minute before it could have begun');
  check(Math.max(...lengths) < 2 * minuteMs, 'went a whole minute with no payment');
  // A stop waits for a payment that is under way, so the last minute cannot have run out before it was asked for.
  check(stoppedAt - billed.at(-1).ts < minuteMs + LATE_MS, 'ran on after its last paid minute');
  return { receipt, waits: lengths.map((length) => Math.max(0, length - minuteMs)) };
}

export async function audit(terms, sessions) {
  const { product, price, fail } = terms;
  const jwks = await product.get('/.well-known/jwks.json');
  const audited = [];
  for (const session of sessions) audited.push(await auditSession({ ...terms, jwks }, session));
  const minutes = sum(audited.map(({ receipt }) => receipt.minutesBilled));
  const signed = audited.flatMap(({ receipt }) => receipt.payments.map(({ transaction }) => transaction));

  const ledger = await product.get('/api/ledger/check');
  for (const problem of ledger.problems) fail(problem);
  if (ledger.unresolved.length > 0) fail(`${ledger.unresolved.length} payments are unresolved.`);

  const { rpcUrl, usdc, payTo } = product.chain;
  const chain = createPublicClient({ transport: http(rpcUrl, { timeout: 60_000 }) });
  const transfers = await chain.getLogs({ address: usdc, event: TRANSFER, args: { to: payTo }, fromBlock: 0n });
  const mined = transfers.map(({ transactionHash }) => transactionHash);
  if (mined.toSorted().join() !== signed.toSorted().join())
    fail("The chain's transfers are not the receipts' payments.");
  if (transfers.some(({ args }) => args.value !== price)) fail("A transfer is not one minute's price.");

  const counts = [minutes, ledger.minutes, ledger.payments, transfers.length];
  if (new Set(counts).size > 1) fail(`The receipts, the ledger and the chain count ${counts.join(', ')}.`);
  return { counts, waits: audited.flatMap(({ waits }) => waits) };
}
