import { expect, onTestFinished } from 'vitest';
import { sumOf } from '../../src/base/amounts.ts';
import { AgentComputer } from '../../src/sdk/index.ts';
import { openDatabase } from '../../src/store/database.ts';
import { movableClock, stockPayer } from './chains.ts';
import { newPostgresUrl } from './databases.ts';
import { startRoughNetwork } from './rough-network/index.ts';
import { scratchFolder } from './scratch.ts';
import { serve } from './server.ts';

export const FAMILIES = ['evm', 'solana'];
const FUNDS = 10 ** 9;
/** Tests hire from one address, and far more often than a person would. */
const FLAGS = ['--warm', '0', '--sessions-per-hirer', '1000', '--hires-per-minute', '10000'];

/** The real server on Postgres, paid on the rough network. Its minutes last a real minute, as on any public network. */
export async function openRoughShop({ seed = 1, flags = [], onFinished = onTestFinished } = {}) {
  const clock = movableClock();
  const network = await startRoughNetwork({ seed, clock });
  const env = { DATABASE_URL: await newPostgresUrl() };
  const db = await openDatabase({ kind: 'postgres', url: env.DATABASE_URL });
  onFinished(() => db.destroy());
  const [args, dataDir, tills, funded] = [[...FLAGS, ...flags], scratchFolder(), {}, []];

  async function newAddress(family) {
    const { address } = await stockPayer(family, network.solana.rpcUrl);
    await network[family].give(address, 0);
    return address;
  }

  async function fund(family, address) {
    await network[family].give(address, FUNDS);
    funded.push({ family, address });
  }

  for (const family of FAMILIES) {
    const { settings, url } = network[family];
    tills[family] = await newAddress(family);
    args.push(`--${family}-network`, settings.network, `--${family}-rpc-url`, url, `--${family}-pay-to`, tills[family]);
    env[`AGENT_COMPUTER_${family.toUpperCase()}_OPERATOR_KEY`] = settings.operatorKey;
  }

  const shop = {
    network,
    db,
    newAddress,
    server: await serve(args, { env, dataDir }),
    async restart() {
      shop.server = await serve(args, { env, dataDir });
    },
    setFaults: (faults = {}) => FAMILIES.map((family) => network[family].set(faults[family])),

    async newPayer(family) {
      const payer = await stockPayer(family, network.solana.rpcUrl);
      await fund(family, payer.address);
      return payer;
    },

    /** A client that pays over x402, or with no payer from the owner's managed wallet. */
    sdkOf(payer, options = {}) {
      const paying = payer ? { x402Client: payer.client, maxTotalUsd: 100 } : { apiKey: shop.server.apiKey };
      return new AgentComputer({ url: shop.server.url, ...paying, ...options });
    },

    /** Ends the faults, lets every open payment expire, and compares each balance on chain with the books. */
    async checkBooks() {
      shop.setFaults();
      clock.skip(600_000);
      const open = db.selectFrom('payments').select(['id', 'state']).where('state', 'not in', ['settled', 'released']);
      await expect.poll(() => open.execute(), { timeout: 330_000, interval: 500 }).toEqual([]);
      const openBills = db.selectFrom('bills').select('sessionId').where('closedAt', 'is', null);
      await expect.poll(() => openBills.execute()).toEqual([]);
      expect((await shop.server.api.get('/api/ledger/check')).body).toMatchObject({ ok: true, problems: [] });

      const settled = await db.selectFrom('payments').selectAll().where('state', '=', 'settled').execute();
      const credits = await db.selectFrom('credits').selectAll().execute();
      const minutes = await db
        .selectFrom('minutes')
        .innerJoin('bills', 'bills.sessionId', 'minutes.sessionId')
        .select(['minutes.sessionId', 'index', 'amount', 'refundedAt', 'offer'])
        .execute();
      for (const family of FAMILIES) {
        const used = minutes.filter(({ refundedAt, offer }) => !refundedAt && offer.payTo === tills[family]);
        const owed = sumOf([...used, ...credits.filter(({ payTo }) => payTo === tills[family])]);
        expect(await network[family].balanceOf(tills[family]), `the till on ${family}`).toBe(Number(owed));
      }
      for (const { family, address } of funded) {
        const paid = sumOf(settled.filter(({ payer }) => payer === address));
        expect(FUNDS - (await network[family].balanceOf(address)), `the debits of ${address}`).toBe(Number(paid));
      }
      const paidFor = settled.flatMap(({ sessionId, minute }) => (sessionId ? [`${sessionId}/${minute}`] : []));
      expect(new Set(paidFor).size, 'the minutes that were paid for').toBe(paidFor.length);
      return { settled, minutes };
    },
  };

  const { balances } = (await shop.server.api.get('/api/wallet')).body;
  for (const family of FAMILIES) {
    await fund(family, balances.find((balance) => balance.network === network[family].network).address);
  }
  return shop;
}
