import { toDecimal } from '../../../src/base/amounts.ts';
import { AgentComputerError } from '../../../src/base/errors.ts';
import { Meter } from '../../../src/sessions/meter.ts';
import { ConnectionLost } from './stepped-postgres.ts';

export const MINUTE_MS = 60_000;
export const PRICE = 10_000;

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

function payMinute(world, payer, meter, index) {
  const pay = (header) => meter.pay(index, header, 'minute');
  const once = async () => {
    const header = await signFor(world, payer, () => pay(undefined));
    if (header && world.dice.chance(0.3)) pay(header).catch(tolerate(world));
    if (header) await pay(header);
  };
  const tries = world.dice.pick([0, 1, 1, 1, 1, 2]);
  for (let n = 0; n < tries; n++) once().catch(tolerate(world));
}

/** The order of a session's life, without its browser: reserve, claim, settle, meter, close. */
async function live(world, node, order, payer) {
  const { dice, scheduler } = world;
  const verified = await node.billing.verify(order);
  const sessionId = `ses${world.computers.length}`;
  const computer = { sessionId, node, runningSince: null, minutesServed: 0, recorded: false };
  world.computers.push(computer);
  const stop = new AbortController();
  const bill = await verified.reserve(sessionId, ({ state, minute }) => {
    world.count(`event: ${state}`);
    if (state === 'due' && payer) payMinute(world, payer, meter, minute + (dice.chance(0.1) ? 1 : 0));
  });
  const meter = new Meter({
    bill,
    clock: node.clock,
    minuteMs: MINUTE_MS,
    maxDurationMs: dice.pick([1, 2, 2, 3]) * MINUTE_MS - dice.pick([0, 20_000]),
    onPaid() {},
    pause() {
      computer.runningSince = null;
      return () => {
        if (stop.signal.aborted) return;
        computer.runningSince = scheduler.now;
        computer.minutesServed++;
        world.count('minutes served');
      };
    },
  });
  const end = () => {
    computer.runningSince = null;
    stop.abort();
  };
  let refundLastMinute = dice.chance(0.15);
  try {
    // A crash can fall between the bill and the session's own row.
    await scheduler.step(node, () => {
      computer.recorded = true;
    });
    if (dice.chance(0.25)) node.clock.sleep(dice.pick([0, 1000, MINUTE_MS, 70_000])).then(end);
    if (dice.chance(0.1)) await node.clock.sleep(dice.pick([1000, 30_000]));
    if (!dice.chance(0.05) && (await meter.start(stop.signal)).state === 'paid') await meter.run(stop.signal);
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
