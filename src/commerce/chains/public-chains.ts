import type { Clock } from '../../base/clock.ts';
import { AgentComputerError, hasCode } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import type { Database } from '../../store/database.ts';
import type { PublicChains } from '../chain-settings.ts';
import type { Chain } from './chain.ts';
import { ETH, SOL } from './coins.ts';
import { EVM_NETWORKS, SOLANA_NETWORKS } from './networks.ts';
import type { OnErrand } from './settler.ts';

interface Surroundings {
  db: Database;
  clock: Clock;
  logger: Logger;
}

const invalid = (message: string): AgentComputerError => new AgentComputerError('invalid_setting', message);

/** A library's own message would quote the key. */
function explainKey(error: unknown, message: string): never {
  throw hasCode(error, 'invalid_setting') ? error : invalid(message);
}

/** Keeps the operator's own transactions, so that their fees can be counted. */
function noteErrands(db: Database, network: string): OnErrand {
  return async (transaction) => {
    const row = db.insertInto('errands').values({ network, transaction });
    await row.onConflict((conflict) => conflict.doNothing()).execute();
  };
}

async function openEvm(settings: NonNullable<PublicChains['evm']>, { db, clock }: Surroundings): Promise<Chain> {
  const network = EVM_NETWORKS[settings.network];
  const coinUsd = settings.coinUsd ?? (network.testMoney ? 0 : ETH.usualUsd);
  const operatorKey = settings.operatorKey?.replace(/^(0x)?/i, '0x');
  const { evmChain } = await import('./evm-chain.ts');
  try {
    return evmChain({
      ...settings,
      network,
      operatorKey,
      coinUsd,
      db,
      clock,
      onErrand: noteErrands(db, network.network),
    });
  } catch (error) {
    return explainKey(error, 'The EVM operator key is not a private key: give its 64 hexadecimal digits.');
  }
}

async function openSolana(settings: NonNullable<PublicChains['solana']>, { db, clock }: Surroundings): Promise<Chain> {
  const known = SOLANA_NETWORKS[settings.network];
  const tokens = known.tokens.filter(({ symbol }) => symbol === 'USDC' || settings.three);
  if (settings.three && tokens.length === 1) {
    throw invalid(`There is no $THREE on ${settings.network}: drop its price.`);
  }
  const coinUsd = settings.coinUsd ?? (known.testMoney ? 0 : SOL.usualUsd);
  const { solanaChain } = await import('./solana-chain.ts');
  const notAKey = 'The Solana operator key is not a private key: give it in base58, or as a JSON array of 64 bytes.';
  const options = {
    ...settings,
    network: { ...known, tokens },
    coinUsd,
    clock,
    onErrand: noteErrands(db, known.network),
  };
  return solanaChain(options).catch((error) => explainKey(error, notAKey));
}

async function hasSettled(db: Database, network: string): Promise<boolean> {
  const settled = db.selectFrom('payments').select('id').where('network', '=', network).where('state', '=', 'settled');
  return (await settled.where('localChain', '=', false).limit(1).execute()).length > 0;
}

/**
 * On a new network, trouble most likely means a wrong setting. On one that has settled before, it is most likely an
 * outage, which must not keep the server from starting.
 */
async function findProblems(chain: Chain, { db, logger }: Surroundings): Promise<string[]> {
  const { network } = chain;
  const { faults, troubles } = await chain.check();
  if (troubles.length === 0 || !(await hasSettled(db, network))) return [...faults, ...troubles];
  for (const trouble of troubles) logger.warn({ network }, trouble);
  return faults;
}

/** Connects to each network, and throws if one does not match the settings. */
export async function openPublicChains({ evm, solana }: PublicChains, surroundings: Surroundings): Promise<Chain[]> {
  if (evm && solana && EVM_NETWORKS[evm.network].testMoney !== SOLANA_NETWORKS[solana.network].testMoney) {
    throw invalid('One network has real money and the other test money, which anyone can get: use two of a kind.');
  }
  const bare = [evm, solana].find((settings) => settings && !settings.operatorKey && !settings.facilitator);
  if (bare) throw invalid(`Nothing can settle payments on ${bare.network}: give an operator key or a facilitator URL.`);
  const chains = await Promise.all([
    ...(evm ? [openEvm(evm, surroundings)] : []),
    ...(solana ? [openSolana(solana, surroundings)] : []),
  ]);
  const problems = (await Promise.all(chains.map((chain) => findProblems(chain, surroundings)))).flat();
  if (problems.length > 0) throw invalid(problems.join(' '));
  return chains;
}
