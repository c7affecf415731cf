import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { type ChainSettings, type NetworkSettings, usesRealMoney } from '../../commerce/chain-settings.ts';
import { WebUrl } from '../../protocol/fields.ts';
import type { PayTo, Price } from '../../protocol/money.ts';
import { flagOf } from './flags.ts';
import { Decimal, integer, oneOf } from './setting-types.ts';

const MINUTE_MS = 60_000;
const Address = z.string().trim().min(1).max(64);

export const MoneySettings = z.object({
  price: Decimal.default('0.02'),
  threePrice: Decimal.optional(),
  minuteMs: integer(100, MINUTE_MS).default(MINUTE_MS),
  evmNetwork: oneOf(['base', 'base-sepolia']).optional(),
  evmRpcUrl: WebUrl.optional(),
  evmFacilitatorUrl: WebUrl.optional(),
  evmPayTo: Address.optional(),
  solanaNetwork: oneOf(['mainnet', 'devnet']).optional(),
  solanaRpcUrl: WebUrl.optional(),
  solanaFacilitatorUrl: WebUrl.optional(),
  solanaPayTo: Address.optional(),
});

/** Keys are read from the environment alone: a command line shows in every user's process list. */
export type MoneySettings = z.output<typeof MoneySettings> & { env: Record<string, string | undefined> };

export interface MoneyPlan {
  chains: ChainSettings;
  /** The default agent's. */
  price: Price;
  payTo: PayTo;
  isReal: boolean;
}

const invalid = (message: string): AgentComputerError => new AgentComputerError('invalid_setting', message);

function networkOf<Name>(settings: MoneySettings, family: 'evm' | 'solana', network: Name | undefined) {
  const secret = (name: string): string | undefined => settings.env[name]?.trim() || undefined;
  const keyVariable = `AGENT_COMPUTER_${family.toUpperCase()}_OPERATOR_KEY`;
  const rpcUrl = settings[`${family}RpcUrl`];
  const url = settings[`${family}FacilitatorUrl`];
  const operatorKey = secret(keyVariable);
  if (!network) {
    // Going on with test money would give the operator's computers away.
    const stray = (rpcUrl && flagOf(`${family}RpcUrl`)) || (url && flagOf(`${family}FacilitatorUrl`));
    if (stray || operatorKey) throw invalid(`${stray || keyVariable} needs --${family}-network: set it, or neither.`);
    return undefined;
  }
  if (!rpcUrl) throw invalid(`--${family}-network needs --${family}-rpc-url: unclear payments are looked up there.`);
  if (!url && !operatorKey) {
    throw invalid(`Nothing can settle on ${network}: set ${keyVariable}, or --${family}-facilitator-url.`);
  }
  const token = secret(`AGENT_COMPUTER_${family.toUpperCase()}_FACILITATOR_TOKEN`);
  return {
    network,
    rpcUrl,
    operatorKey,
    facilitator: url ? { url, token } : undefined,
  } satisfies NetworkSettings<Name>;
}

function chainsOf(settings: MoneySettings): ChainSettings {
  const evm = networkOf(settings, 'evm', settings.evmNetwork);
  const solana = networkOf(settings, 'solana', settings.solanaNetwork);
  if (!evm && !solana) return { kind: Number(settings.price) === 0 ? 'none' : 'local' };
  if (settings.minuteMs !== MINUTE_MS) throw invalid('--minute-ms is only for local test money: leave it out.');
  const three = settings.threePrice !== undefined;
  if (three && !solana) throw invalid('--three-price needs --solana-network mainnet, where $THREE is.');
  return { kind: 'public', evm, solana: solana && { ...solana, three } };
}

export function planMoney(settings: MoneySettings): MoneyPlan {
  const { price: usd, threePrice: three, evmPayTo: evm, solanaPayTo: solana } = settings;
  if (three !== undefined && (Number(three) === 0 || Number(usd) === 0)) {
    throw invalid('--three-price and --price must both be above 0: a $THREE minute counts toward caps at --price.');
  }
  const chains = chainsOf(settings);
  const isReal = usesRealMoney(chains);
  if (isReal && !settings.env.DATABASE_URL?.trim()) {
    throw invalid(
      'Real money needs Postgres, because the built-in database cannot be backed up while it runs: set DATABASE_URL.',
    );
  }
  return {
    chains,
    isReal,
    price: { usd, ...(three && { three }) },
    payTo: { ...(evm && { evm }), ...(solana && { solana }) },
  };
}
