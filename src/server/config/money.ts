import { type ChainSettings, type NetworkSettings, usesRealMoney } from '../../commerce/chain-settings.ts';
import type { PayTo, Price } from '../../protocol/money.ts';
import { invalidSetting } from './setting.ts';
import { findDatabaseUrl, MINUTE_MS, readVariable, type Settings } from './settings.ts';

/** The usual price of a million input tokens of the models that are chosen by default. */
const USUAL_USD_PER_MILLION = 2;

export interface MoneyPlan {
  chains: ChainSettings;
  /** The default agent charges this price, and is paid at these addresses. */
  price: Price;
  payTo: PayTo;
  isReal: boolean;
}

function parseNetwork<Name>(
  settings: Settings,
  family: 'evm' | 'solana',
  network: Name | undefined,
): NetworkSettings<Name> | undefined {
  const keyVariable = `AGENT_COMPUTER_${family.toUpperCase()}_OPERATOR_KEY`;
  const rpcUrl = settings[`${family}RpcUrl`];
  const url = settings[`${family}FacilitatorUrl`];
  const operatorKey = readVariable(settings.env, keyVariable);
  if (!network) {
    // Going on with test money would give the operator's computers away.
    const stray =
      (rpcUrl && `--${family}-rpc-url`) || (url && `--${family}-facilitator-url`) || (operatorKey && keyVariable);
    if (stray) throw invalidSetting(`${stray} needs --${family}-network: set it, or neither.`);
    return undefined;
  }
  if (!rpcUrl) throw invalidSetting(`--${family}-network needs --${family}-rpc-url, to look up unclear payments.`);
  if (!url && !operatorKey) {
    throw invalidSetting(`Nothing can settle on ${network}: set ${keyVariable}, or --${family}-facilitator-url.`);
  }
  const token = readVariable(settings.env, `AGENT_COMPUTER_${family.toUpperCase()}_FACILITATOR_TOKEN`);
  return { network, rpcUrl, operatorKey, facilitator: url ? { url, token } : undefined };
}

function parseChains(settings: Settings): ChainSettings {
  const evm = parseNetwork(settings, 'evm', settings.evmNetwork);
  const solana = parseNetwork(settings, 'solana', settings.solanaNetwork);
  if (!evm && !solana) return { kind: Number(settings.price) === 0 ? 'none' : 'local' };
  if (settings.minuteMs !== MINUTE_MS) throw invalidSetting('--minute-ms is only for local test money: leave it out.');
  const three = settings.threePrice !== undefined;
  if (three && !solana) throw invalidSetting('--three-price needs --solana-network mainnet, where $THREE is.');
  return { kind: 'public', evm, solana: solana && { ...solana, three } };
}

export function planMoney(settings: Settings): MoneyPlan {
  const { price: usd, threePrice: three, evmPayTo: evm, solanaPayTo: solana } = settings;
  if (three !== undefined && (Number(three) === 0 || Number(usd) === 0)) {
    throw invalidSetting(
      '--three-price and --price must both be above 0: a $THREE minute counts toward caps at --price.',
    );
  }
  const chains = parseChains(settings);
  const isReal = usesRealMoney(chains);
  if (isReal && !findDatabaseUrl(settings.env)) {
    throw invalidSetting(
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

/** Returns a warning if a minute's price in real money may not cover what it can spend on the operator's model keys. */
export function describeModelLoss({ isReal, price }: MoneyPlan, tokensPerMinute: number): string | undefined {
  const costUsd = (tokensPerMinute * USUAL_USD_PER_MILLION) / 1_000_000;
  if (!isReal || Number(price.usd) >= costUsd) return undefined;
  return (
    `A minute earns $${price.usd}, and may spend $${Number(costUsd.toPrecision(3))} on your model key, at ` +
    `$${USUAL_USD_PER_MILLION} for a million input tokens. Raise --price, or lower --tokens-per-minute.`
  );
}
