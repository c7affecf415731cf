import type { Clock } from '../../base/clock.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { FacilitatorSettings } from '../chain-settings.ts';
import type { Chain, Refusal, SendOutcome } from './chain.ts';
import { unavailable } from './unavailable.ts';

/** How long one `send` waits for its transaction. */
const CONFIRMATION_MS = 20_000;
const LOCAL_PAUSE_MS = 100;
const RECOUNTS = 2;
const RECOUNT_PAUSE_MS = 2500;

export const ALREADY_USED = 'payment_already_used';
export const NOT_CONFIRMED = 'The network has not confirmed the transaction yet.';
export const INSUFFICIENT_FUNDS: Refusal = { reason: 'insufficient_funds', insufficientFunds: true };

/** Whoever puts payments on chain: the operator's key, or a hosted facilitator. Its `send` may throw. */
export type Settler = Pick<Chain, 'verify' | 'send'>;

export interface ChainOptions<Network> {
  network: Network;
  rpcUrls: string[];
  operatorKey?: string | undefined;
  /** Settles payments in place of the operator's key. */
  facilitator?: FacilitatorSettings | undefined;
  /** The dollars at which one ETH or SOL is valued. Without it, fees have no ceiling. */
  coinUsd?: number | undefined;
  clock: Clock;
  /** A local chain confirms each transaction at once. */
  isLocal?: boolean;
  /** Told of each transaction of the operator's own, such as an anchor, once it is in a block. */
  onErrand?: OnErrand | undefined;
}

export type OnErrand = (transaction: string) => Promise<void>;

type Pace = { clock: Clock; isLocal: boolean };

export const refusal = (reason: string): Refusal => ({ reason, insufficientFunds: false });

/** A payment that has been used may have been used by us, so only a look-up can tell its outcome. */
export function outcomeOf(found: Refusal): SendOutcome {
  return found.reason === ALREADY_USED ? { state: 'unknown', reason: found.reason } : { state: 'refused', ...found };
}

/** Gives a chain its `verify` and `send`, in which no failure can pass for a verdict. */
export function guardSettler(network: string, { verify, send }: Settler): Settler {
  const explain = (error: unknown) => unavailable(`The node of ${nameNetwork(network)}`, error);
  return {
    verify: (payload) => verify(payload).catch((error) => Promise.reject(explain(error))),
    send: (payload) => send(payload).catch((error) => ({ state: 'unknown', reason: explain(error).message })),
  };
}

/** A replica that lags has no trace of a new transaction, so a count of none is taken again before it is believed. */
export async function countPatiently({ clock, isLocal }: Pace, count: () => Promise<number>): Promise<number> {
  let found = await count();
  for (let recounts = 0; found === 0 && !isLocal && recounts < RECOUNTS; recounts++) {
    await clock.sleep(RECOUNT_PAUSE_MS);
    found = await count();
  }
  return found;
}

/**
 * Looks after each pause, until `look` finds something or time is up. A failed look finds nothing. On a public network
 * a look at once would only waste a call.
 */
export async function awaitConfirmation<Found>(
  { clock, isLocal }: Pace,
  pauseMs: (looks: number) => number,
  look: () => Promise<Found | undefined>,
): Promise<Found | undefined> {
  const giveUpAt = clock.now() + CONFIRMATION_MS;
  for (let looks = 0; ; looks++) {
    if (!isLocal) await clock.sleep(pauseMs(looks));
    else if (looks > 0) await clock.sleep(LOCAL_PAUSE_MS);
    const found = await look().catch(ignoreError('waiting for a transaction'));
    if (found !== undefined || clock.now() >= giveUpAt) return found;
  }
}
