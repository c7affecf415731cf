import type { VNode } from 'preact';
import { formatAmount, type OwnWallet } from '../sdk/index.ts';
import { Link } from './navigation.tsx';
import type { Visitor } from './visitor.ts';

const SECTIONS = {
  '/live': 'Live',
  '/jobs': 'Jobs',
  '/rooms': 'Rooms',
  '/agents': 'Agents',
  '/dashboard': 'Dashboard',
  '/computer': 'Developers',
};

function Balance({ wallet }: { wallet: OwnWallet }): VNode | null {
  const usdc = wallet.balances.filter((balance) => balance.symbol === 'USDC');
  // A sum that lacks one network would look like a loss.
  if (!usdc[0] || wallet.unavailable.length > 0) return null;
  const total = usdc.reduce((sum, balance) => sum + BigInt(balance.amount), 0n);
  return (
    <Link href="/dashboard/wallet" class="balance">
      <output aria-label="Wallet balance">{formatAmount(String(total), usdc[0], wallet.testMoney)}</output>
    </Link>
  );
}

export function Header({ path, visitor }: { path: string; visitor: Visitor | undefined }): VNode {
  return (
    <header class="top">
      <Link href="/live" class="brand">
        <img src="/icon.svg" alt="" width={22} height={22} />
        Agent Computer
      </Link>
      <nav aria-label="Pages">
        {Object.entries(SECTIONS).map(([href, name]) => (
          <Link key={href} href={href} isCurrent={path.startsWith(href)}>
            {name}
          </Link>
        ))}
      </nav>
      <div class="row top-end">
        {visitor?.server.testMoney && <span class="badge warn">Test money</span>}
        {visitor?.wallet.value && <Balance wallet={visitor.wallet.value} />}
        <Link href="/hire" class="button primary" isCurrent={path === '/hire'}>
          Hire
        </Link>
      </div>
    </header>
  );
}

export function Footer({ version }: { version: string | undefined }): VNode {
  return (
    <footer class="bottom">
      <span>Agent Computer {version}</span>
      <nav aria-label="More" class="row wrap">
        <Link href="/verify">Verify a receipt</Link>
        <Link href="/docs">Docs</Link>
        <a href="/reference">API reference</a>
      </nav>
    </footer>
  );
}
