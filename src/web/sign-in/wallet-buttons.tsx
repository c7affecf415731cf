import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { call, codeOf } from '../api.ts';
import { useAttempt } from '../loading.ts';
import { Notice, Problem } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import type { BrowserWallet } from './browser-wallets.ts';

interface WalletButtonsProps {
  label: string;
  route: 'POST /api/sign-in/wallet' | 'POST /api/me/wallets';
  /** After a ban is met, the next try asks only to withdraw. */
  canWithdraw?: boolean;
}

/** Proves that the visitor holds a wallet to `route`: to sign in, or to link it to their account. */
export function WalletButtons({ label, route, canWithdraw }: WalletButtonsProps): VNode {
  const { reload } = useVisitor();
  const [wallets, setWallets] = useState<BrowserWallet[]>();
  const attempt = useAttempt();
  const toWithdraw = (canWithdraw && codeOf(attempt.error) === 'banned') || undefined;

  async function prove(wallet: BrowserWallet): Promise<void> {
    // Wallets reject with plain objects.
    const rethrowAsError = (error: { message?: string }) =>
      Promise.reject(new Error(error.message ?? 'The wallet refused.'));
    const { address, sign } = await wallet.connect().catch(rethrowAsError);
    const { message } = await call('POST /api/sign-in/challenge', { json: { address } });
    if (!message) throw new Error('The server gave no message to sign.');
    await call(route, { json: { message, signature: await sign(message).catch(rethrowAsError), toWithdraw } });
    reload();
  }

  async function begin(): Promise<void> {
    const found = (await import('./browser-wallets.ts')).findWallets();
    setWallets(found);
    if (found.length === 1 && found[0]) await prove(found[0]);
  }

  const choices = wallets && wallets.length > 1 ? wallets : [];
  return (
    <>
      <div class="row wrap">
        <button type="button" hidden={choices.length > 0} aria-busy={attempt.isBusy} onClick={() => attempt.run(begin)}>
          {toWithdraw ? 'Sign in to withdraw' : label}
        </button>
        {choices.map((wallet) => (
          <button key={wallet.name} type="button" onClick={() => attempt.run(() => prove(wallet))}>
            {wallet.name}
          </button>
        ))}
      </div>
      {wallets?.length === 0 && (
        <Notice tone="warn">This browser has no Ethereum or Solana wallet. Install one, and reload.</Notice>
      )}
      <Problem error={attempt.error} />
    </>
  );
}
