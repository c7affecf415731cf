import type { VNode } from 'preact';
import { ApiError, formatAmount, type WalletView } from '../sdk/index.ts';
import { connect, messageOf, useLoaded } from './api.ts';
import { HirePage } from './hire/hire-page.tsx';
import { Link, usePath } from './navigation.tsx';
import { Notice } from './parts.tsx';
import { SessionsPage } from './sessions-page.tsx';
import { WatchPage } from './watch/watch-page.tsx';

/** Null when nobody is signed in. */
async function loadWallet(): Promise<WalletView | null> {
  const computer = connect();
  return (await computer.whoAmI()) ? computer.wallet() : null;
}

function Wallet({ wallet }: { wallet: WalletView }): VNode | null {
  const usdc = wallet.balances.filter((balance) => balance.symbol === 'USDC');
  if (!usdc[0]) return null;
  const total = usdc.reduce((sum, balance) => sum + BigInt(balance.amount), 0n);
  return (
    <output class="wallet" aria-label="Wallet balance">
      <span class="muted">Wallet</span> {formatAmount(String(total), usdc[0], wallet.testMoney)}
    </output>
  );
}

export function App(): VNode {
  const path = usePath();
  const server = useLoaded(() => connect().serverInfo());
  const wallet = useLoaded(loadWallet, path);
  const sessionId = /^\/live\/([^/]+)/.exec(path)?.[1];
  // A chain that is down hides the balance, and not the way to hire.
  const isSignedIn = wallet.error instanceof ApiError || Boolean(wallet.value);

  function page(): VNode {
    if (server.error) return <Notice tone="bad">{messageOf(server.error)}</Notice>;
    if (sessionId) return <WatchPage key={sessionId} id={sessionId} onPayment={wallet.reload} />;
    if (!server.value || (wallet.value === undefined && !wallet.error)) return <p class="muted">Loading…</p>;
    return path === '/live' ? <SessionsPage /> : <HirePage server={server.value} isSignedIn={isSignedIn} />;
  }

  return (
    <>
      <header class="top">
        <Link href="/hire" class="brand">
          Agent Computer
        </Link>
        <nav aria-label="Pages">
          <Link href="/hire">Hire</Link>
          <Link href="/live">Sessions</Link>
          <a href="/reference">API</a>
        </nav>
        {server.value?.testMoney && <span class="badge test">Test money</span>}
        {wallet.value && <Wallet wallet={wallet.value} />}
      </header>
      <main>{page()}</main>
    </>
  );
}
