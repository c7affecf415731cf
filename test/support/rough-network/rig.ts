import { silentLogger } from '../../../src/base/logger.ts';
import { openPublicChains } from '../../../src/commerce/chains/public-chains.ts';
import { PRICE, stockPayer } from '../chains.ts';
import { newDatabase } from '../databases.ts';
import { startRoughNetwork } from './index.ts';
import { leapingClock } from './leaping-clock.ts';

/** A `Chain` for each family, with no ledger, on a network that is perfect until a test gives it faults. */
export async function startRig({ mainnet = false } = {}) {
  const clock = leapingClock();
  const [db, networks] = await Promise.all([newDatabase(), startRoughNetwork({ clock, mainnet })]);

  /** Opens the chain as a server does at its start. Each call stands for one more node, or for a restart. */
  async function open(family, changes = {}) {
    const settings = { kind: 'public', [family]: { ...networks[family].settings, ...changes } };
    const [chain] = await openPublicChains(settings, { db, clock, logger: silentLogger });
    return chain;
  }

  /** A stock client that holds `funds`, and a payee. `sign` returns a payment and the position to look it up from. */
  async function newCustomer(chain, { funds = 100 * PRICE, signer = undefined } = {}) {
    const network = networks[chain.family];
    const payer = await stockPayer(chain.family, networks.solana.rpcUrl, 'USDC', signer);
    const { address: payTo } = await chain.newKey();
    await network.give(payer.address, funds);
    await network.give(payTo, 0);
    async function terms(amount = PRICE) {
      const what = { network: chain.network, asset: chain.tokens[0].asset, amount: String(amount), payTo };
      return { scheme: 'exact', ...what, maxTimeoutSeconds: 120, extra: await chain.extra() };
    }
    async function sign(amount = PRICE) {
      const position = await chain.position();
      const challenge = { x402Version: 2, resource: { url: 'http://shop.test' }, accepts: [await terms(amount)] };
      return { payload: await payer.client.createPaymentPayload(challenge), position };
    }
    return { ...payer, payTo, terms, sign, earned: () => network.balanceOf(payTo) };
  }

  /** Makes the network perfect again, and lets whatever is cached about it grow old. */
  function calm() {
    for (const network of Object.values(networks)) network.set();
    clock.skip(61_000);
  }

  return { ...networks, clock, db, open, newCustomer, calm };
}

/** Sends a payment as the ledger does: again and again, until its outcome is known. */
export async function settle(chain, { payload, position }) {
  for (let attempts = 0; attempts < 5; attempts++) {
    const outcome = await chain.send(payload);
    if (outcome.state !== 'unknown') return outcome;
    const found = await chain.lookUp(payload, position, outcome.transaction);
    if (found.state !== 'open') return found;
  }
  return { state: 'open' };
}

export const methodsOf = ({ calls }) => calls.map(({ method }) => method);
