import type { VNode } from 'preact';
import type { AgentListing } from '../../sdk/index.ts';
import { call, codeOf, connect } from '../api.ts';
import { listPlaybooks } from '../dashboard/saved-playbooks.ts';
import { useLoaded } from '../loading.ts';
import { SignIn } from '../sign-in/sign-in.tsx';
import { PageHead } from '../ui/layout.tsx';
import { Await, NotFound } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { HireForm } from './hire-form.tsx';

/** The one that the link names comes first. Null if there is no such agent. */
async function loadAgents(): Promise<AgentListing[] | null> {
  const wanted = new URLSearchParams(location.search).get('agent');
  const agents = await connect().listAgents();
  if (!wanted) return agents;
  try {
    return [await call('GET /api/agents/:id', { id: wanted }), ...agents.filter(({ id }) => id !== wanted)];
  } catch (error) {
    if (codeOf(error) === 'not_found') return null;
    throw error;
  }
}

function SignedIn(): VNode {
  const choices = useLoaded(() => Promise.all([loadAgents(), listPlaybooks()]));
  return (
    <Await loaded={choices}>
      {([agents, playbooks]) =>
        agents ? <HireForm agents={agents} playbooks={playbooks} /> : <NotFound what="agent" />
      }
    </Await>
  );
}

export function HirePage(): VNode {
  const { account } = useVisitor();
  return (
    <div class={account ? 'medium' : 'narrow'}>
      <PageHead
        title="Hire an agent"
        hint="It works on a computer of its own while you watch. You pay by the minute, and get a signed receipt."
      />
      {account ? <SignedIn /> : <SignIn />}
    </div>
  );
}
