import type { VNode } from 'preact';
import type { AgentProfile, AgentSettings } from '../../protocol/agent.ts';
import type { Session } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { TIERS } from '../format.ts';
import { parseDollars, withScheme } from '../hire/request.ts';
import { useLoaded } from '../loading.ts';
import { Form, Input, type ReadField, TextArea } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { useVisitor } from '../visitor.ts';

type Tier = Session['tier'];

interface Props {
  /** The form makes a new agent if none is given. */
  agent?: AgentProfile;
  onSaved(agent: AgentProfile): void;
  onCancel(): void;
}

/** Returns undefined unless a price was touched, so that an agent that follows the server's prices goes on doing so. */
function readPrices(read: ReadField, tiers: Tier[], agent: AgentProfile | undefined): AgentSettings['prices'] {
  const fields = ['usd', 'three', 'modelUsd'] as const;
  if (tiers.every((tier) => fields.every((field) => read(`${tier}-${field}`) === agent?.prices[tier]?.[field])))
    return undefined;
  const priced = tiers.filter((tier) => fields.some((field) => read(`${tier}-${field}`)));
  const priceOf = (tier: Tier) =>
    Object.fromEntries(fields.map((field) => [field, parseDollars(read(`${tier}-${field}`))]));
  return Object.fromEntries(priced.map((tier) => [tier, priceOf(tier)]));
}

function Terms({ tiers, agent }: { tiers: Tier[]; agent: AgentProfile | undefined }): VNode {
  return (
    <>
      {tiers.map((tier) => (
        <div key={tier} class="halves">
          <Input
            label={`${TIERS[tier]} minute, in dollars`}
            name={`${tier}-usd`}
            inputMode="decimal"
            placeholder={agent ? 'Not offered' : "The server's price"}
            defaultValue={agent?.prices[tier]?.usd}
          />
          <Input
            label={`${TIERS[tier]} minute, in $THREE`}
            name={`${tier}-three`}
            inputMode="decimal"
            placeholder="Not taken"
            defaultValue={agent?.prices[tier]?.three}
          />
          <Input
            label={`${TIERS[tier]} minute with the model, in dollars`}
            name={`${tier}-modelUsd`}
            inputMode="decimal"
            placeholder="The same"
            defaultValue={agent?.prices[tier]?.modelUsd}
          />
        </div>
      ))}
      <div class="halves">
        <Input label="Pay to, on Base" name="evm" placeholder="Its managed wallet" defaultValue={agent?.payTo?.evm} />
        <Input
          label="Pay to, on Solana"
          name="solana"
          placeholder="Its managed wallet"
          defaultValue={agent?.payTo?.solana}
        />
      </div>
    </>
  );
}

export function AgentForm({ agent, onSaved, onCancel }: Props): VNode {
  const { account } = useVisitor();
  const tiers = useLoaded(async () => (await call('GET /api/agents/:id', { id: 'default' })).tiers).value ?? [];
  const hasOwnTerms = account?.approved && agent?.id !== 'default';

  async function save(read: ReadField): Promise<void> {
    const payTo = { evm: read('evm'), solana: read('solana') };
    const isPayToNew = payTo.evm !== agent?.payTo?.evm || payTo.solana !== agent?.payTo?.solana;
    const json = {
      name: read('name') ?? '',
      description: read('description') ?? null,
      instructions: read('instructions') ?? null,
      avatar: withScheme(read('avatar')) ?? null,
      ...(hasOwnTerms && { prices: readPrices(read, tiers, agent), payTo: isPayToNew ? payTo : undefined }),
    };
    onSaved(await (agent ? call('PATCH /api/agents/:id', { id: agent.id, json }) : call('POST /api/agents', { json })));
  }

  const whoSetsTerms =
    agent?.id === 'default'
      ? "This agent's prices are the server's --price flag."
      : 'Only accounts that the operator has approved set prices.';
  return (
    <Card title={agent ? 'Edit this agent' : 'New agent'}>
      <Form submit={agent ? 'Save' : 'Create agent'} onSubmit={save} onCancel={onCancel}>
        <div class="halves">
          <Input label="Name" name="name" required maxLength={100} defaultValue={agent?.name} />
          <Input
            label="Avatar, as a GLB file's URL"
            name="avatar"
            inputMode="url"
            placeholder="Our own character"
            defaultValue={agent?.avatar ?? ''}
          />
        </div>
        <TextArea
          label="Description"
          name="description"
          rows={2}
          maxLength={2000}
          defaultValue={agent?.description ?? ''}
        />
        <TextArea
          label="Instructions"
          hint="Given to its model with every task. This profile shows them only to you."
          name="instructions"
          rows={4}
          maxLength={20_000}
          defaultValue={agent?.instructions ?? ''}
        />
        {hasOwnTerms ? <Terms tiers={tiers} agent={agent} /> : <p class="hint">{whoSetsTerms}</p>}
      </Form>
    </Card>
  );
}
