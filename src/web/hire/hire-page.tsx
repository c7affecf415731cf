import type { VNode } from 'preact';
import type { ServerInfo } from '../../sdk/index.ts';
import { connect, messageOf, useLoaded } from '../api.ts';
import { useTitle } from '../navigation.tsx';
import { Notice } from '../parts.tsx';
import { HireForm } from './hire-form.tsx';

function SignIn(): VNode {
  const isExpired = new URLSearchParams(location.search).get('link') === 'expired';
  return (
    <section class="card">
      <h2>Sign in first</h2>
      {isExpired && <Notice tone="warn">That link was already used, or has expired.</Notice>}
      <p>Open the sign-in link that the server printed when it started. For a new one, run this in the checkout:</p>
      <pre>npm start -- keys sign-in</pre>
    </section>
  );
}

export function HirePage({ server, isSignedIn }: { server: ServerInfo; isSignedIn: boolean }): VNode {
  useTitle('Hire');
  const { value: agents, error } = useLoaded(() => connect().listAgents());
  const wanted = new URLSearchParams(location.search).get('agent');
  const agent = agents?.find(({ id }) => id === wanted) ?? agents?.[0];
  return (
    <div class="narrow">
      <h1>Hire an agent</h1>
      <p class="muted">It works in its own browser while you watch. You pay by the minute, and get a signed receipt.</p>
      {Boolean(error) && <Notice tone="bad">{messageOf(error)}</Notice>}
      {isSignedIn ? agent && <HireForm agent={agent} server={server} /> : <SignIn />}
    </div>
  );
}
