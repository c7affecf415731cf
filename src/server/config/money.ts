import { toAtomic, toDecimal } from '../../base/amounts.ts';
import type { TokenLimit } from '../../brain/model/token-budget.ts';
import {
  type ChainSettings,
  type FacilitatorSettings,
  type NetworkSettings,
  usesRealMoney,
} from '../../commerce/chain-settings.ts';
import type { PayTo, Price } from '../../protocol/money.ts';
import type { ModelFloor } from '../../sessions/model-pricing.ts';
import { invalidSetting } from './setting.ts';
import { findDatabaseUrl, MINUTE_MS, readVariable, type Settings } from './settings.ts';

export interface MoneyPlan {
  chains: ChainSettings;
  /** The default agent charges this price, and is paid at these addresses. */
  price: Price;
  payTo: PayTo;
  isReal: boolean;
  modelFloor: ModelFloor;
}

function parseFacilitator({ env }: Settings, family: string, url: string): FacilitatorSettings {
  const prefix = `AGENT_COMPUTER_${family.toUpperCase()}_FACILITATOR`;
  const [token, id, secret] = ['TOKEN', 'KEY_ID', 'KEY_SECRET'].map((name) => readVariable(env, `${prefix}_${name}`));
  if (!id !== !secret) throw invalidSetting(`${prefix}_KEY_ID and ${prefix}_KEY_SECRET go together: set both.`);
  if (token && id) throw invalidSetting(`Set ${prefix}_TOKEN or ${prefix}_KEY_ID, not both.`);
  return { url, token, apiKey: id && secret ? { id, secret } : undefined };
}

function parseNetwork<Name>(
  settings: Settings,
  family: 'evm' | 'solana',
  network: Name | undefined,
): NetworkSettings<Name> | undefined {
  const keyVariable = `AGENT_COMPUTER_${family.toUpperCase()}_OPERATOR_KEY`;
  const rpcUrl = settings[`${family}RpcUrl`];
  const backups = settings[`${family}BackupRpcUrl`];
  const url = settings[`${family}FacilitatorUrl`];
  const operatorKey = readVariable(settings.env, keyVariable);
  if (!network) {
    // Going on with test money would give the operator's computers away.
    const stray =
      (rpcUrl && `--${family}-rpc-url`) ||
      (backups.length > 0 && `--${family}-backup-rpc-url`) ||
      (url && `--${family}-facilitator-url`) ||
      (operatorKey && keyVariable);
    if (stray) throw invalidSetting(`${stray} needs --${family}-network: set it, or neither.`);
    return undefined;
  }
  if (!rpcUrl) throw invalidSetting(`--${family}-network needs --${family}-rpc-url, to look up unclear payments.`);
  if (!url && !operatorKey) {
    throw invalidSetting(`Nothing can settle on ${network}: set ${keyVariable}, or --${family}-facilitator-url.`);
  }
  const facilitator = url ? parseFacilitator(settings, family, url) : undefined;
  const coinUsd = family === 'evm' ? settings.ethPrice : settings.solPrice;
  return { network, rpcUrls: [...new Set([rpcUrl, ...backups])], operatorKey, facilitator, coinUsd };
}

function parseChains(settings: Settings): ChainSettings {
  const evm = parseNetwork(settings, 'evm', settings.evmNetwork);
  const solana = parseNetwork(settings, 'solana', settings.solanaNetwork);
  if (!evm && !solana) return { kind: Number(settings.price) === 0 ? 'none' : 'local' };
  if (settings.minuteMs !== MINUTE_MS) throw invalidSetting('--minute-ms is only for local test money: leave it out.');
  const three = settings.threePrice !== undefined;
  if (three && !solana) throw invalidSetting('--three-price needs --solana-network mainnet, where $THREE is.');
  return {
    kind: 'public',
    evm: evm && { ...evm, walletFactories: settings.evmWalletFactory },
    solana: solana && { ...solana, three },
  };
}

export function planMoney(settings: Settings): MoneyPlan {
  const { price: usd, modelPrice: modelUsd, threePrice: three, evmPayTo: evm, solanaPayTo: solana } = settings;
  if (three !== undefined && (Number(three) === 0 || Number(usd) === 0)) {
    throw invalidSetting(
      '--three-price and --price must both be above 0: a $THREE minute counts toward caps at --price.',
    );
  }
  if (modelUsd !== undefined && (Number(usd) === 0 || Number(modelUsd) < Number(usd))) {
    throw invalidSetting('--model-price needs a --price above 0, and may not be below it.');
  }
  if (Number(settings.inputTokenPrice) === 0 && Number(settings.outputTokenPrice ?? 0) > 0) {
    throw invalidSetting('--output-token-price needs an --input-token-price above 0, in which the budget is counted.');
  }
  const budgetUsd = (BigInt(settings.tokensPerMinute) * toAtomic(settings.inputTokenPrice) + 999_999n) / 1_000_000n;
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
    modelFloor: isReal ? budgetUsd : 0n,
    price: { usd, ...(three && { three }), ...(modelUsd && { modelUsd }) },
    payTo: { ...(evm && { evm }), ...(solana && { solana }) },
  };
}

export function planTokens({ tokensPerMinute, minuteMs, inputTokenPrice, outputTokenPrice }: Settings): TokenLimit {
  const isWeighed = outputTokenPrice !== undefined && Number(inputTokenPrice) > 0;
  return {
    tokensPerMinute,
    minuteMs,
    ...(isWeighed && { outputWeight: Number(outputTokenPrice) / Number(inputTokenPrice) }),
  };
}

/** Returns a warning if the default agent's price keeps strangers from the operator's model. */
export function describeWithheldModel({ price, modelFloor }: MoneyPlan): string | undefined {
  const usd = price.modelUsd ?? price.usd;
  if (toAtomic(usd) >= modelFloor) return undefined;
  const cost = toDecimal(modelFloor);
  return (
    `Only approved accounts may use your model: a minute earns $${usd}, and may spend $${cost} on tokens. ` +
    `To offer it to everyone, add --model-price ${cost}, or change --tokens-per-minute or --input-token-price.`
  );
}
