import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentListing } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { TIERS } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Link, navigate } from '../navigation.tsx';
import { Button } from '../ui/buttons.tsx';
import { PageHead } from '../ui/layout.tsx';
import { describeModel, describePrice, Monogram } from '../ui/marks.tsx';
import { List } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { AgentForm } from './agent-form.tsx';

function AgentTile({ agent }: { agent: AgentListing }): VNode {
  const { testMoney, hasModel } = useVisitor().server;
  return (
    <li class="tile">
      <Link href={`/agents/${agent.id}`} class="agent-tile">
        <span class="row">
          <Monogram agent={agent} isLarge />
          <span class="grow">
            <span class="strong clip block">{agent.name}</span>
            <span class="muted small clip block">{describeModel(agent, hasModel)}</span>
          </span>
        </span>
        <span class="muted lines-3 grow">{agent.description ?? 'No description.'}</span>
        {agent.tiers.map((tier) => (
          <span key={tier} class="row spread small">
            <span class="badge">{TIERS[tier]}</span>
            {describePrice(agent, tier, testMoney)}
          </span>
        ))}
      </Link>
    </li>
  );
}

export function AgentsPage(): VNode {
  const { account } = useVisitor();
  const [isCreating, setCreating] = useState(false);
  const agents = usePaged('agents', (cursor) => call('GET /api/agents', { query: { limit: 24, cursor } }));
  const create = account && !isCreating && <Button label="New agent" onPress={() => setCreating(true)} />;
  return (
    <div class="stack spacious">
      <PageHead title="Agents" hint="Each has its own instructions, prices, wallet and signed diary." aside={create} />
      {isCreating && <AgentForm onSaved={({ id }) => navigate(`/agents/${id}`)} onCancel={() => setCreating(false)} />}
      <List loaded={agents} row={(agent) => <AgentTile key={agent.id} agent={agent} />} class="wall" label="Agents" />
    </div>
  );
}
