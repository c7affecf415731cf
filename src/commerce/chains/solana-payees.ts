import type { Address } from '@solana/kit';
import { getCreateAssociatedTokenIdempotentInstruction } from '@solana-program/token-2022';
import { BoundedMap } from '../../base/bounded-map.ts';
import type { Clock } from '../../base/clock.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { exclusiveInProcess } from '../../store/locks.ts';
import type { Chain } from './chain.ts';
import type { SolanaOperator } from './solana-operator.ts';
import type { SolanaTokens } from './solana-tokens.ts';

/** A token account can be closed or frozen, so it is read again after this long. */
const FRESH_MS = 600_000;
const MAX_PAYEES = 10_000;

export interface SolanaPayees {
  canReceive: Chain['canReceive'];
  /** Makes the next question read the account, after a payment to it has failed. */
  forget(owner: string, asset: string): void;
}

/** Remembers who has a token account, so that listing the offers needs no call to the node. */
export function createPayees(tokens: SolanaTokens, operator: SolanaOperator | null, clock: Clock): SolanaPayees {
  const seenAt = new BoundedMap<number>(MAX_PAYEES);
  const exclusive = exclusiveInProcess();

  async function requireAccount(owner: string, asset: string, mayOpen: boolean): Promise<boolean> {
    const { state } = await tokens.readHolding(owner, asset);
    if (state !== 'missing' || !mayOpen || !operator) return state === 'open';
    const { account: ata, tokenProgram } = await tokens.accountOf(owner, asset);
    const parties = { payer: operator.signer, owner: owner as Address, mint: asset as Address };
    await operator.transact([getCreateAssociatedTokenIdempotentInstruction({ ...parties, ata, tokenProgram })]);
    return true;
  }

  async function checkPayee(key: string, owner: string, asset: string, mayOpen: boolean): Promise<boolean> {
    if (clock.now() - (seenAt.get(key) ?? 0) < FRESH_MS) return true;
    const checking = requireAccount(owner, asset, mayOpen);
    // While the node fails, what was seen earlier holds.
    const isOpen = await (seenAt.has(key) ? checking.catch(ignoreError('reading a token account')) : checking);
    if (isOpen) seenAt.set(key, clock.now());
    if (isOpen === false) seenAt.delete(key);
    return isOpen ?? true;
  }

  return {
    async canReceive(owner, asset, payee) {
      // The status keeps the mints fresh.
      if ((await tokens.readMint(asset, Number.POSITIVE_INFINITY)).fault) return false;
      const key = `${owner}/${asset}`;
      return payee
        ? exclusive(key, () => checkPayee(key, owner, asset, payee.open))
        : requireAccount(owner, asset, false);
    },
    forget: (owner, asset) => seenAt.delete(`${owner}/${asset}`),
  };
}
