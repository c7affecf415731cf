import type { VNode } from 'preact';
import { call } from '../api.ts';
import { BatchesCard } from '../batches/batches-card.tsx';
import { EmbedCode } from '../computer/embed-code.tsx';
import { Link } from '../navigation.tsx';
import { NetworkWarnings } from '../operator/network-warnings.tsx';
import { OperatorTab } from '../operator/operator-tab.tsx';
import { SignInPage } from '../sign-in/sign-in.tsx';
import { Button } from '../ui/buttons.tsx';
import { Card, PageHead } from '../ui/layout.tsx';
import { NotFound } from '../ui/states.tsx';
import { describeAccount, useVisitor } from '../visitor.ts';
import { CapsCard } from './caps-card.tsx';
import { Keys } from './keys.tsx';
import { Notifications } from './notifications.tsx';
import { Overview } from './overview.tsx';
import { Playbooks } from './playbooks.tsx';
import { Profiles } from './profiles.tsx';
import { Secrets } from './secrets.tsx';
import { SessionsCard } from './sessions-card.tsx';
import { WalletCard } from './wallet-card.tsx';

const Wallet = (): VNode => (
  <>
    <WalletCard title="Wallet" />
    <CapsCard />
  </>
);

const Embed = (): VNode => (
  <Card title="Embed code" hint="Show one of your sessions on your own site, live or as a replay.">
    <EmbedCode />
  </Card>
);

const TABS = [
  { id: '', name: 'Overview', Tab: Overview },
  { id: 'sessions', name: 'Sessions', Tab: SessionsCard },
  { id: 'batches', name: 'Batches', Tab: BatchesCard },
  { id: 'wallet', name: 'Wallet and caps', Tab: Wallet },
  { id: 'keys', name: 'API keys', Tab: Keys },
  { id: 'profiles', name: 'Profiles', Tab: Profiles },
  { id: 'secrets', name: 'Secrets', Tab: Secrets },
  { id: 'playbooks', name: 'Playbooks', Tab: Playbooks },
  { id: 'notifications', name: 'Notifications', Tab: Notifications },
  { id: 'embed', name: 'Embed', Tab: Embed },
];
const OWNER_TABS = [...TABS, { id: 'operator', name: 'Operator', Tab: OperatorTab }];

export function DashboardPage({ id }: { id: string }): VNode {
  const { account, reload } = useVisitor();
  // Whoever is not signed in may yet be the owner.
  const tabs = account?.role === 'member' ? TABS : OWNER_TABS;
  const current = tabs.find((tab) => tab.id === id);
  if (!current) return <NotFound title="There is no such page" />;
  if (!account) return <SignInPage title="Dashboard" hint="Your sessions, spending, wallet and keys." />;
  const signOut = <Button label="Sign out" onPress={() => call('POST /api/sign-out').then(reload)} />;
  return (
    <>
      <PageHead title="Dashboard" hint={`Signed in as ${describeAccount(account)}.`} aside={signOut} />
      <div class="with-side">
        <nav class="side" aria-label="Dashboard">
          {tabs.map((tab) => (
            <Link key={tab.id} href={`/dashboard${tab.id && `/${tab.id}`}`} isCurrent={tab === current}>
              {tab.name}
            </Link>
          ))}
        </nav>
        <div class="stack spacious">
          {account.role === 'owner' && <NetworkWarnings />}
          <current.Tab />
        </div>
      </div>
    </>
  );
}
