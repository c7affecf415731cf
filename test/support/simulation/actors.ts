import { toDecimal } from '../../../src/base/amounts.ts';
import { AgentComputerError } from '../../../src/base/errors.ts';
import { Meter } from '../../../src/sessions/meter.ts';
import { checkEnding } from './invariants.ts';
import { ConnectionLost } from './stepped-postgres.ts';

export const MINUTE_MS = 60_000;
export const PRICE = 10_000;
const BILL_METHODS = ['warnOfCap', 'announce', 'prepare', 'pay'];

/** A refusal or a lost connection is part of the game. Anything else is a bug. */
export function tolerate(world) {
  return (error) => {
    if (error instanceof AgentComputerError) world.count(`refused: ${error.code}`);
    else if (!(error instanceof ConnectionLost) && error?.name !== 'AbortError') world.bugs.push(error);
  };
}

/** What a stock client does: ask, and sign the first offer of the challenge. */
async function signFor(world, payer, request) {
  const challenge = await request().then(
    () => undefined,
    (error) => error.detail?.challenge ?? Promise.reject(error),
  );
  return challenge && btoa(JSON.stringify(world.chain.sign(payer, challenge.accepts[0])));
}

/** A payer who wants to stay: it answers each `due`, and tries again for as long as the server is in trouble. */
async function payUntilTaken(world, node, payer, pay) {
  for (;;) {
    try {
      const header = await signFor(world, payer, () => pay(undefined));
      return header && (await pay(header));
    } catch (error) {
      if (!(error instanceof ConnectionLost) && error.code !== 'chain_unavailable') throw error;
      await node.clock.sleep(error instanceof ConnectionLost ? 0 : 10_000);
    }
  }
}

/** A payer who may not answer, may answer for the wrong minute, and may send a payment twice or replace it. */
function payErratically(world, payer, pay) {
  const { dice, chain } = world;
  const once = async () => {
    const header = await signFor(world, payer, () => pay(undefined));
    if (!header) return;
    if (dice.chance(0.3)) pay(header).catch(tolerate(world));
    await pay(header);
    if (dice.chance(0.3)) await pay(btoa(JSON.stringify(chain.sign(payer, JSON.parse(atob(header)).accepted))));
  };
  for (let tries = dice.pick([0, 1, 1, 1, 2]); tries > 0; tries--) once().catch(tolerate(world));
}

/** Stands in for the browser, and counts the time for which it runs. */
function newComputer({ computers, scheduler }, node) {
  const computer = {
    sessionId: `ses${computers.length}`,
    node,
    recorded: false,
    runningSince: null,
    earlierMs: 0,
    ranMs: () => computer.earlierMs + scheduler.now - (computer.runningSince ?? scheduler.now),
    hold() {
      computer.earlierMs = computer.ranMs();
      computer.runningSince = null;
    },
  };
  computers.push(computer);
  return computer;
}

/** The order of a session's life, without its browser: reserve, claim, settle, meter, close. */
async function live(world, node, order, payer) {
  const { dice, scheduler } = world;
  const verified = await node.billing.verify(order);
  const computer = newComputer(world, node);
  const { sessionId } = computer;
  const isWilling = !payer || dice.chance(0.6);
  const stop = new AbortController();
  const reservedAt = scheduler.now;
  const bill = await verified.reserve(sessionId, ({ state, minute, cap }) => {
    world.count(`event: ${state}`);
    // A hire with no cap of its own has none to raise, and a first one could be below what it has spent.
    if (state === 'near_cap' && cap === 'session_cap_exceeded' && order.maxSpendUsd && dice.chance(0.5)) {
      node.billing.setCap(sessionId, toDecimal(PRICE * 5)).then(() => world.count('caps raised'), tolerate(world));
    }
    if (state !== 'due' || !payer) return;
    const index = minute + (!isWilling && dice.chance(0.2) ? 1 : 0);
    const pay = (header) => meter.pay(index, header, 'minute');
    if (isWilling) payUntilTaken(world, node, payer, pay).catch(tolerate(world));
    else payErratically(world, payer, pay);
  });
  const meter = new Meter({
    bill: {
      ...Object.fromEntries(BILL_METHODS.map((name) => [name, bill[name].bind(bill)])),
      beginMinute: (index, runOn) =>
        bill.beginMinute(index, () => {
          world.count('minutes run on into');
          runOn();
        }),
    },
    clock: node.clock,
    minuteMs: MINUTE_MS,
    maxDurationMs: dice.pick([1, 2, 2, 2, 3, 3, 7]) * MINUTE_MS - dice.pick([0, 20_000, 55_000]),
    onPaid: () => world.count('minutes served'),
    pause() {
      computer.hold();
      return () => {
        if (!stop.signal.aborted) computer.runningSince = scheduler.now;
      };
    },
  });
  const end = () => {
    computer.hold();
    computer.isStopped = true;
    stop.abort();
  };
  let refundLastMinute = dice.chance(0.15);
  try {
    // A crash can fall between the bill and the session's own row.
    await node.db.insertInto('sessions').values({ id: sessionId }).execute();
    computer.recorded = true;
    // Upkeep takes a bill that has stood for a minute with no session for one that a crash left, and closes it.
    const isOnTime = scheduler.now - reservedAt < MINUTE_MS;
    if (dice.chance(0.25)) node.clock.sleep(dice.pick([0, 1000, MINUTE_MS, 63_000, 70_000])).then(end);
    if (dice.chance(0.1)) await node.clock.sleep(dice.pick([1000, 30_000]));
    if (dice.chance(0.05)) return;
    const first = await meter.start(stop.signal);
    const unpaid = first.state === 'paid' ? await meter.run(stop.signal) : first;
    world.count(`ending: ${unpaid?.state ?? 'time limit'}`);
    if (isWilling && isOnTime && !stop.signal.aborted)
      checkEnding(world, unpaid, { sessionId, address: verified.payer, payer });
  } catch (error) {
    refundLastMinute ||= error instanceof ConnectionLost;
    throw error;
  } finally {
    end();
    await node.billing.closeBill(sessionId, { refundLastMinute });
  }
}

export async function hire(world) {
  const { dice } = world;
  const payer = dice.chance(0.5) ? 'stranger' : undefined;
  const order = (header) => ({ ...terms, source: payer ? { kind: 'x402', header, resourceUrl: 'hire' } : wallet });
  const wallet = { kind: 'wallet', ownerId: 'account' };
  const terms = {
    listing: { agentId: 'agent', price: { usd: toDecimal(PRICE * dice.pick([1, 1, 1, 1.5])) }, payTo: { evm: 'till' } },
    accountId: !payer || dice.chance(0.5) ? 'account' : null,
    prepayMinutes: dice.pick([1, 1, 1, 2]),
    maxSpendUsd: dice.chance(0.15) ? toDecimal(PRICE * 2) : undefined,
  };
  const header = payer && (await signFor(world, payer, () => world.anyNode().billing.verify(order(undefined))));
  const send = () => live(world, world.anyNode(), order(header), payer).catch(tolerate(world));
  send();
  if (!payer || !dice.chance(0.4)) return;
  await world.clock.sleep(dice.pick([0, 0, 5000]));
  world.count('headers replayed');
  send();
}

export async function withdraw(world) {
  const request = { to: 'elsewhere', asset: 'USDC', amount: String(PRICE) };
  for (const delay of [0, 0, 10_000]) {
    await world.clock.sleep(delay);
    world.anyNode().wallets.withdraw('account', 'the one key', request).catch(tolerate(world));
  }
}

/** What the reaper does for the sessions of processes that are gone. */
export async function reap(world, node, isGone) {
  await node.billing.recover();
  for (const computer of world.computers) {
    if (!computer.recorded || computer.reaped || !isGone(computer)) continue;
    await node.billing.closeBill(computer.sessionId, { refundLastMinute: true });
    computer.reaped = true;
  }
}
