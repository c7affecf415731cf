import { newCommerce } from '../chains.ts';
import { ROUGH, startRoughNetwork } from './index.ts';
import { leapingClock } from './leaping-clock.ts';

const MAX_ATTEMPTS = 60;
/** After this long, every replica has a transaction that was just confirmed. */
const LAG_MS = { eip155: 6000, solana: 1500 };

/** Commerce on both networks on a bad day. Its callers are as patient as the meter is, or a client that repeats itself. */
export async function openRoughCommerce(db, seed) {
  const clock = leapingClock();
  const faults = { evm: { ...ROUGH.evm, failStreak: 3 }, solana: { ...ROUGH.solana, failStreak: 3 } };
  const networks = await startRoughNetwork({ clock, seed, mainnet: true, faults });
  // Fees have no ceiling, so that the suite's tiny withdrawals are sent.
  const [evm, solana] = [networks.evm, networks.solana].map(({ settings }) => ({ ...settings, coinUsd: 0 }));
  const commerce = await newCommerce(db, { kind: 'public', evm, solana: { ...solana, three: true } }, { clock });

  async function repeatWhile(states, attempt) {
    for (let attempts = 1; ; attempts++) {
      const outcome = await attempt();
      if (!states.includes(outcome.state) || attempts >= MAX_ATTEMPTS) return outcome;
      await clock.sleep(1000);
    }
  }

  function withPatience(bill) {
    const begin = bill.beginMinute.bind(bill);
    return Object.assign(bill, { beginMinute: (index) => repeatWhile(['unknown', 'delayed'], () => begin(index)) });
  }

  async function verify(order) {
    const verified = await commerce.billing.verify(order);
    return { ...verified, reserve: (...parameters) => verified.reserve(...parameters).then(withPatience) };
  }

  async function withdraw(...parameters) {
    const withdrawal = await repeatWhile(['pending'], () => commerce.wallets.withdraw(...parameters));
    await clock.sleep(LAG_MS[withdrawal.network.split(':')[0]]);
    return withdrawal;
  }

  async function faucet(address) {
    const { family, tokens } = commerce.chains.find((chain) => chain.parseAddress(address));
    for (const { symbol, asset } of tokens) await networks[family].give(address, symbol === 'USDC' ? 1e8 : 1e11, asset);
  }

  return {
    ...commerce,
    billing: { ...commerce.billing, verify },
    wallets: { ...commerce.wallets, withdraw },
    faucet,
    localSolana: { rpcUrl: networks.solana.rpcUrl },
    /** Reads a balance past the faults. */
    trueBalanceOf: (family, address, asset) => networks[family].balanceOf(address, asset),
  };
}
