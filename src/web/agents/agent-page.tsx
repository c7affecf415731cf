import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentProfile } from '../../protocol/agent.ts';
import { call } from '../api.ts';
import { WalletCard } from '../dashboard/wallet-card.tsx';
import { describeScore, TIERS } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link, useTitle } from '../navigation.tsx';
import { Button } from '../ui/buttons.tsx';
import { Embedded } from '../ui/elements.tsx';
import { Card, Facts } from '../ui/layout.tsx';
import { describeModel, describePrice } from '../ui/marks.tsx';
import { SessionList, useSessions } from '../ui/session-list.tsx';
import { Await, Empty, NotFound } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { AgentForm } from './agent-form.tsx';
import { EarningsCard } from './earnings-card.tsx';
import { MemoriesCard, SkillsCard } from './knowledge-cards.tsx';
import { DiaryCard, FeedbackCard } from './track-record.tsx';

function Identity({ agent }: { agent: AgentProfile }): VNode {
  const path = `/api/agents/${agent.id}/registration.json`;
  const file = useLoaded(() => call('GET /api/agents/:id/registration.json', { id: agent.id }));
  const registered = file.value?.registrations.map(
    ({ agentId, agentRegistry }) => `Number ${agentId} on ${agentRegistry}`,
  );
  return (
    <Card title="Identity">
      <Facts
        facts={{
          Id: <code>{agent.id}</code>,
          'Signs as': <code>{agent.address}</code>,
          'ERC-8004': registered && (registered.join(', ') || 'Not registered on a chain'),
          File: <a href={path}>registration.json</a>,
        }}
      />
    </Card>
  );
}

function Sessions({ agentId }: { agentId: string }): VNode {
  const live = useSessions({ agentId, include: 'public', status: 'live', limit: 10 });
  const past = useSessions({ agentId, include: 'public', status: 'ended', limit: 10 });
  return (
    <>
      <Card title="Working now">
        <SessionList sessions={live} empty="It has no session that you may see." />
      </Card>
      <Card title="Past sessions" hint="Public ones, and your own.">
        <SessionList sessions={past} empty={<Empty title="None yet" />} />
      </Card>
    </>
  );
}

function Profile({ agent, onChanged }: { agent: AgentProfile; onChanged(): void }): VNode {
  useTitle(agent.name);
  const { server, account } = useVisitor();
  const [isEditing, setEditing] = useState(false);
  const isOwn = agent.instructions !== undefined;
  const prices = Object.fromEntries(
    agent.tiers.map((tier) => [TIERS[tier], describePrice(agent, tier, server.testMoney)]),
  );
  function saved(): void {
    setEditing(false);
    onChanged();
  }
  return (
    <div class="stack spacious">
      <div class="profile">
        <div class="portrait">
          <Embedded key={agent.avatar} tag="agent-3d" attributes={{ 'agent-id': agent.id }} />
        </div>
        <div class="stack grow">
          <div>
            <p class="crumbs">
              <Link href="/agents">Agents</Link>
            </p>
            <h1>{agent.name}</h1>
          </div>
          {agent.description && <p class="prose muted">{agent.description}</p>}
          <Facts
            facts={{
              ...prices,
              Model: describeModel(agent, server.hasModel),
              Score: describeScore(agent.feedback),
            }}
          />
          <div class="row">
            <Link href={`/hire?agent=${agent.id}`} class="button primary">
              Hire this agent
            </Link>
            {isOwn && !isEditing && <Button label="Edit" onPress={() => setEditing(true)} />}
          </div>
        </div>
      </div>
      {isEditing && <AgentForm agent={agent} onSaved={saved} onCancel={() => setEditing(false)} />}
      <div class="columns">
        <div class="stack spacious">
          <Sessions agentId={agent.id} />
          <SkillsCard agentId={agent.id} isOwn={isOwn} />
          {account && <MemoriesCard agentId={agent.id} />}
          <FeedbackCard agentId={agent.id} />
          {isOwn && <EarningsCard agentId={agent.id} />}
          {isOwn && <WalletCard title="Its wallet" agentId={agent.id} />}
        </div>
        <div class="stack spacious">
          <Identity agent={agent} />
          <DiaryCard agentId={agent.id} />
        </div>
      </div>
    </div>
  );
}

export function AgentPage({ id }: { id: string }): VNode {
  const profile = useLoaded(() => call('GET /api/agents/:id', { id }));
  return (
    <Await loaded={profile} missing={<NotFound title="There is no such agent" />}>
      {(agent) => <Profile agent={agent} onChanged={profile.reload} />}
    </Await>
  );
}
