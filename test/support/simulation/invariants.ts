const RUN_ON_MS = 10_000;
/** Ten minutes' worth. */
const AMPLE_FUNDS = 100_000;

const total = (rows, field = 'amount') => rows.reduce((sum, row) => sum + Number(row[field]), 0);

function insist(holds, rule, detail) {
  if (!holds) throw new Error(`${rule}: ${detail}`);
}

function nobodyPaidTwice({ payments }, transfers) {
  const bought = new Set();
  for (const { id } of transfers.values()) {
    const rows = payments.filter((row) => row.id === id);
    insist(rows.length === 1, 'a payment was counted twice or not at all', `${id} has ${rows.length} rows`);
    const [{ state, session_id, minute, withdrawal_key }] = rows;
    insist(state !== 'held' && state !== 'released', 'money moved unwatched', `${id} is ${state}`);
    const purpose = withdrawal_key ?? `minute ${minute} of ${session_id}`;
    insist(!bought.has(purpose), 'somebody paid twice', purpose);
    bought.add(purpose);
  }
}

/** A run is shorter than a day, so everything in it counts toward the daily cap. */
function noCapWasPassed({ payments, minutes, bills }, { caps, frozenAt }) {
  const spent = payments.filter((row) => row.spender_id === 'account' && row.session_id && row.state !== 'released');
  insist(total(spent) <= caps.perDay, 'the daily cap was passed', `${total(spent)} > ${caps.perDay}`);
  for (const { id, amount } of spent) insist(amount <= caps.perPayment, 'the payment cap was passed', id);
  for (const bill of bills) {
    const own = minutes.filter((row) => row.session_id === bill.session_id);
    const cap = Math.min(bill.max_spend_usd ?? Infinity, bill.spender_id ? caps.perSession : Infinity);
    insist(total(own) <= cap, 'a session cap was passed', `${bill.session_id} has ${total(own)} > ${cap}`);
    const late = bill.spender_id && own.some((row) => Date.parse(row.began_at) > frozenAt);
    insist(!late, 'a minute began after the freeze', bill.session_id);
  }
}

function everyPaymentIsAMinuteOrACredit({ payments, minutes, bills, credits }, transfers) {
  const settled = payments.filter((row) => row.state === 'settled');
  for (const { id } of settled) insist(transfers.has(id), 'the ledger has money that the chain has not', id);
  for (const payer of new Set(bills.map((bill) => bill.payer))) {
    const ofPayer = (rows) => rows.filter((row) => row.payer === payer);
    const sessions = ofPayer(bills).map((bill) => bill.session_id);
    const used = total(minutes.filter((row) => !row.refunded_at && sessions.includes(row.session_id)));
    const credit = total(ofPayer(credits)) + total(ofPayer(bills), 'balance');
    const paid = total(ofPayer(settled).filter((row) => row.session_id));
    insist(paid === used + credit, 'a payment is neither a minute nor a credit', `${paid} ≠ ${used} + ${credit}`);
  }
}

export function checkBooks(tables, world) {
  nobodyPaidTwice(tables, world.chain.transfers);
  noCapWasPassed(tables, world);
  everyPaymentIsAMinuteOrACredit(tables, world.chain.transfers);
}

/** A computer runs for the minutes that are billed, and for at most 10 s more while a later one's payment is out. */
export function checkComputers({ minutes, payments }, { computers }, minuteMs) {
  for (const { sessionId, node, ranMs, runningSince, isStopped } of computers) {
    if (isStopped || node.crashed) continue;
    const billed = minutes.filter((row) => row.session_id === sessionId).length;
    const unpaidMs = ranMs() - billed * minuteMs;
    insist(unpaidMs <= RUN_ON_MS, 'more than 10 s were served unpaid', `${sessionId} has ${unpaidMs} ms`);
    insist(unpaidMs >= -minuteMs, 'a minute was billed before the last was served', sessionId);
    if (billed === 0) insist(runningSince === null, 'a computer ran before its first payment', sessionId);
    if (unpaidMs <= 0) continue;
    const isOut = (row) => row.session_id === sessionId && row.minute === billed && row.state !== 'held';
    insist(payments.some(isOut), 'a computer ran on with no payment', sessionId);
  }
}

/**
 * A payer who has money and answers every request is never told that a minute went unpaid. The one excuse is an x402
 * payer whose time to answer passed while the whole machine stood still.
 */
export function checkEnding({ chain, scheduler, count }, unpaid, { sessionId, address, payer }) {
  const isFunded = chain.balances.get(address) >= AMPLE_FUNDS;
  if (!isFunded || (payer && scheduler.now - scheduler.stalledAt <= 40_000)) return;
  count('endings of funded sessions');
  insist(unpaid?.state !== 'unpaid', 'a funded session ended for lack of money', `${sessionId}: ${unpaid?.message}`);
}

/** Once the faults have stopped and every payment has expired, nothing may be left in doubt. */
export function checkAtRest({ payments, bills }, { transfers }) {
  for (const { id, state } of payments) {
    insist(state === (transfers.has(id) ? 'settled' : 'released'), 'a payment was not resolved', `${id} is ${state}`);
  }
  for (const bill of bills) insist(bill.closed_at, 'a bill was left open', bill.session_id);
}
