import type { VNode } from 'preact';
import { useLocation } from '../navigation.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Card, PageHead } from '../ui/layout.tsx';
import { Notice } from '../ui/states.tsx';
import { WalletButtons } from './wallet-buttons.tsx';

/** Stands in for a page that needs an account, under that page's heading. */
export function SignInPage({ title, hint }: { title: string; hint: string }): VNode {
  const isExpired = useLocation().searchParams.get('link') === 'expired';
  return (
    <div class="narrow">
      <PageHead title={title} hint={hint} />
      <Card title="Sign in first" hint="A wallet only signs a message. It costs nothing, and moves no money.">
        {isExpired && <Notice tone="warn">That link was already used, or has expired.</Notice>}
        <WalletButtons label="Sign in with a wallet" route="POST /api/sign-in/wallet" canWithdraw />
        <hr />
        <p class="muted">If this server is yours, open the link that it printed when it started. For a new one:</p>
        <Copyable label="Command for a sign-in link" text="npm start -- keys sign-in" />
      </Card>
    </div>
  );
}
