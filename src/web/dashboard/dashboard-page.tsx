import type { VNode } from 'preact';
import { call } from '../api.ts';
import { EmbedCode } from '../computer/embed-code.tsx';
import { useAttempt } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { OperatorTab } from '../operator/operator-tab.tsx';
import { SignIn } from '../sign-in/sign-in.tsx';
import { Card, PageHead } from '../ui/layout.tsx';
import { NotFound, Problem } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { CapsCard } from './caps-card.tsx';
import { Keys } from './keys.tsx';
import { Overview } from './overview.tsx';
import { Playbooks } from './playbooks.tsx';
import { Profiles } from './profiles.tsx';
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
  { id: 'wallet', name: 'Wallet and caps', Tab: Wallet },
  { id: 'keys', name: 'API keys', Tab: Keys },
  { id: 'profiles', name: 'Profiles', Tab: Profiles },
  { id: 'playbooks', name: 'Playbooks', Tab: Playbooks },
  { id: 'embed', name: 'Embed', Tab: Embed },
];
const OWNER_TABS = [...TABS, { id: 'operator', name: 'Operator', Tab: OperatorTab }];

export function DashboardPage({ id }: { id: string }): VNode {
  const { account, reload } = useVisitor();
  const leaving = useAttempt();
  // Whoever is not signed in may yet be the owner.
  const tabs = account?.role === 'member' ? TABS : OWNER_TABS;
  const current = tabs.find((tab) => tab.id === id);
  if (!current) return <NotFound what="page" />;
  if (!account) {
    return (
      <div class="narrow">
        <PageHead title="Dashboard" hint="Your sessions, spending, wallet and keys." />
        <SignIn />
      </div>
    );
  }
  const signOut = (
    <button type="button" onClick={() => leaving.run(() => call('POST /api/sign-out').then(reload))}>
      Sign out
    </button>
  );
  const who = account.role === 'owner' ? "this server's owner" : (account.wallets[0] ?? account.id);
  return (
    <>
      <PageHead title="Dashboard" hint={`Signed in as ${who}.`} aside={signOut} />
      <div class="with-side">
        <nav class="side" aria-label="Dashboard">
          {tabs.map((tab) => (
            <Link key={tab.id} href={`/dashboard${tab.id && `/${tab.id}`}`} isCurrent={tab === current}>
              {tab.name}
            </Link>
          ))}
        </nav>
        <div class="stack spacious">
          <Problem error={leaving.error} />
          <current.Tab />
        </div>
      </div>
    </>
  );
}
