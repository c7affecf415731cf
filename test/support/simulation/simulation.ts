import { createHash } from 'node:crypto';
// The ledger imports this on first use, and a load from disk would end at a moment that no seed decides.
import '@x402/core/http';
import { toDecimal } from '../../../src/base/amounts.ts';
import { silentLogger } from '../../../src/base/logger.ts';
import { createBilling } from '../../../src/commerce/ledger-billing.ts';
import { createWallets } from '../../../src/commerce/wallets.ts';
import { Sealer } from '../../../src/guard/sealer.ts';
import { openDatabase } from '../../../src/store/database.ts';
import { migrateUp } from '../../../src/store/migrator.ts';
import { newPostgresUrl } from '../databases.ts';
import { hire, MINUTE_MS, PRICE, reap, tolerate, withdraw } from './actors.ts';
import { checkAtRest, checkBooks, checkComputers } from './invariants.ts';
import { PaperChain } from './paper-chain.ts';
import { dice as diceOf, Scheduler } from './scheduler.ts';
import { SteppedPostgres } from './stepped-postgres.ts';

const sealer = new Sealer(new Uint8Array(32));

function newWorld(seed, postgres, counts) {
  const dice = diceOf(seed);
  const scheduler = new Scheduler(dice);
  const minutes = (choices) => PRICE * dice.pick(choices);
  const world = {
    dice,
    scheduler,
    clock: scheduler.clockOf({}),
    faultRate: dice.pick([0, 1, 1, 2]),
    caps: { perDay: minutes([1, 2, 3, 50]), perPayment: minutes([1, 3, 3, 3]), perSession: minutes([2, 9, 9]) },
    frozenAt: Infinity,
    computers: [],
    nodes: [],
    bugs: [],
    faulty: (odds) => dice.chance(odds * world.faultRate),
    openingBalance: () => minutes([1, 3, 50, 50]),
    anyNode: () => dice.pick(world.nodes),
    count(name, by = 1) {
      counts[name] = (counts[name] ?? 0) + by;
    },
    startNode() {
      const node = { crashed: false };
      node.clock = scheduler.clockOf(node);
      const db = postgres.databaseOf(node, scheduler, () => world.faulty(0.002));
      const chains = [world.chain.viewOf(node)];
      const books = {
        db,
        sealer,
        chains,
        clock: node.clock,
        logger: silentLogger,
        testMoney: true,
        minuteMs: MINUTE_MS,
      };
      return Object.assign(node, { db, billing: createBilling(books), wallets: createWallets(books) });
    },
  };
  world.chain = new PaperChain(world);
  world.chain.balances.set('stranger', world.openingBalance());
  world.nodes.push(world.startNode(), world.startNode());
  return world;
}

/** One life of two server processes: hires, withdrawals and a freeze, through crashes, and then a quiet clean-up. */
async function runSeed(seed, postgres, counts) {
  await postgres.reset();
  const world = newWorld(seed, postgres, counts);
  const { dice, scheduler, clock, chain, caps, faultRate } = world;
  let tables = await postgres.snapshot();

  async function crash() {
    const index = dice.below(world.nodes.length);
    world.nodes[index].crashed = true;
    await postgres.disconnect((owner) => owner.crashed);
    scheduler.unblock();
    world.count('crashes');
    world.nodes[index] = world.startNode();
    reap(world, world.nodes[index], ({ node }) => node.crashed).catch(tolerate(world));
    await new Promise(setImmediate);
  }

  async function afterStep() {
    if (world.bugs.length > 0) throw world.bugs[0];
    const changed = postgres.changed || chain.changed;
    if (postgres.changed) tables = await postgres.snapshot();
    chain.changed = false;
    if (changed) checkBooks(tables, world);
    checkComputers(tables, world, MINUTE_MS);
    if (world.faulty(0.004)) await crash();
  }

  async function quietly(work) {
    world.faultRate = 0;
    const done = work(world.anyNode()).catch((error) => world.bugs.push(error));
    await scheduler.run(afterStep);
    await done;
    world.faultRate = faultRate;
  }

  const [perDayUsd, perPaymentUsd, perSessionUsd] = Object.values(caps).map((cap) => toDecimal(cap));
  await quietly((node) => node.wallets.setCaps('account', { perDayUsd, perPaymentUsd, perSessionUsd }));

  const at = (delays, act) => clock.sleep(dice.pick(delays)).then(act).catch(tolerate(world));
  for (let n = dice.pick([2, 2, 3]); n > 0; n--) at([0, 0, 0, MINUTE_MS, 130_000], () => hire(world));
  if (dice.chance(0.15)) at([0, MINUTE_MS], () => withdraw(world));
  if (dice.chance(0.5)) at([0, 2000, MINUTE_MS, 62_000], () => world.anyNode().billing.recover());
  if (dice.chance(0.1)) {
    at([30_000, MINUTE_MS], async () => {
      await world.anyNode().wallets.setCaps('account', { frozen: true });
      world.frozenAt = scheduler.now;
    });
  }
  await scheduler.run(afterStep);

  const isOpen = ({ sessionId }) => tables.bills.some((bill) => bill.session_id === sessionId && !bill.closed_at);
  await quietly((node) => clock.sleep(10 * MINUTE_MS).then(() => reap(world, node, isOpen)));
  checkAtRest(tables, chain);
  world.count('steps', scheduler.steps);
  world.count('transfers', chain.transfers.size);
  return createHash('sha256')
    .update(JSON.stringify([scheduler.steps, [...chain.transfers]]))
    .digest('hex');
}

/**
 * The production meter and ledger, on real Postgres, against a chain in memory and a clock that the seed drives.
 * `sabotage.sql` is run on the schema, and `sabotage.rewrite` on each statement.
 */
export async function openSimulation(sabotage = {}) {
  const url = await newPostgresUrl();
  const db = await openDatabase({ kind: 'postgres', url });
  await migrateUp(db).finally(() => db.destroy());
  const postgres = new SteppedPostgres(url, sabotage.rewrite);
  // Its locks would come at moments that no seed decides.
  await postgres.execute('alter system set autovacuum = off');
  await postgres.execute('select pg_reload_conf()');
  // The ledger asks only whether a session's row exists.
  await postgres.execute('drop table sessions cascade; create table sessions (id text primary key)');
  if (sabotage.sql) await postgres.execute(sabotage.sql);
  const counts = {};
  return {
    counts,
    close: () => postgres.close(),
    /** Resolves to a fingerprint of the run. */
    run: (seed) =>
      runSeed(seed, postgres, counts).catch((cause) => {
        throw new Error(`Seed ${seed}: ${cause.message}`, { cause });
      }),
  };
}
