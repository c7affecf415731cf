import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { findPrice } from '../../protocol/pricing.ts';
import type { AgentListing, Room } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { TIERS } from '../format.ts';
import { parseDollars } from '../hire/request.ts';
import { Link, navigate } from '../navigation.tsx';
import { Choice, Form, Input, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { describePrice } from '../ui/marks.tsx';
import { useVisitor } from '../visitor.ts';

export function NewRoom({ agents, onCancel }: { agents: AgentListing[]; onCancel(): void }): VNode {
  const { testMoney } = useVisitor().server;
  const [members, setMembers] = useState<string[]>([]);
  const [tier, setTier] = useState<Room['tier']>('browser');
  const house = agents.find(({ id }) => id === 'default');
  const tiers = Object.fromEntries((house?.tiers ?? []).map((each) => [each, TIERS[each]]));
  const toggle = (id: string): void =>
    setMembers((last) => (last.includes(id) ? last.filter((each) => each !== id) : [...last, id]));

  async function create(read: ReadField): Promise<void> {
    if (members.length === 0) throw new Error('Choose at least one member.');
    const maxSpendUsd = parseDollars(read('cap'));
    // The members think with the operator's model, so the higher of the prices that are shown is the one agreed to.
    const maxPriceUsd = findPrice(house?.prices[tier], { model: house?.hasModel })?.usd;
    const room = await connect().createRoom({ name: read('name'), members, tier, maxSpendUsd, maxPriceUsd });
    navigate(`/rooms/${room.id}`);
  }

  return (
    <Card title="New room" hint={house && `Its computer, while it runs: ${describePrice(house, tier, testMoney)}.`}>
      <Form submit="Create" onSubmit={create} onCancel={onCancel}>
        <div class="halves">
          <Input label="Name" name="name" required maxLength={100} />
          <Input
            label="Most to spend on each computer, in dollars"
            name="cap"
            inputMode="decimal"
            placeholder="Only the time limit"
          />
        </div>
        <fieldset class="room-picks">
          <legend>Members</legend>
          {agents.map(({ id, name }) => (
            <label key={id} class="check">
              <input type="checkbox" checked={members.includes(id)} onChange={() => toggle(id)} />
              <span class="clip">{name}</span>
              {members[0] === id && <span class="badge">Lead</span>}
            </label>
          ))}
        </fieldset>
        <p class="muted small">
          The first that you choose is the lead. Make more under <Link href="/agents">Agents</Link>.
        </p>
        {Object.keys(tiers).length > 1 && <Choice label="Computer" value={tier} options={tiers} onChange={setTier} />}
      </Form>
    </Card>
  );
}
