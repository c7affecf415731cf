import type { VNode } from 'preact';
import type { AgentListing } from '../../sdk/index.ts';
import { call, listAgents, listPlaybooks } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { SignInPage } from '../sign-in/sign-in.tsx';
import { PageHead } from '../ui/layout.tsx';
import { Await, NotFound } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { HireForm } from './hire-form.tsx';

const HEAD = {
  title: 'Hire an agent',
  hint: 'It works on a computer of its own while you watch. You pay by the minute, and get a signed receipt.',
};

/** The agent that the link names comes first. */
async function loadAgents(): Promise<AgentListing[]> {
  const wanted = new URLSearchParams(location.search).get('agent');
  const agents = await listAgents();
  if (!wanted) return agents;
  return [await call('GET /api/agents/:id', { id: wanted }), ...agents.filter(({ id }) => id !== wanted)];
}

function SignedIn(): VNode {
  const choices = useLoaded(() => Promise.all([loadAgents(), listPlaybooks()]));
  return (
    <div class="medium">
      <PageHead {...HEAD} />
      <Await loaded={choices} missing={<NotFound title="There is no such agent" />}>
        {([agents, playbooks]) => <HireForm agents={agents} playbooks={playbooks} />}
      </Await>
    </div>
  );
}

export function HirePage(): VNode {
  return useVisitor().account ? <SignedIn /> : <SignInPage {...HEAD} />;
}
