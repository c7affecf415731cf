import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { findPrice } from '../../protocol/pricing.ts';
import type { PlaybookListing } from '../../protocol/saved-playbook.ts';
import type { AgentListing, HireInput, Session } from '../../sdk/index.ts';
import { connect, readPlaybook } from '../api.ts';
import { RowsFields, toBatchRequest } from '../batches/rows-fields.tsx';
import { TIERS } from '../format.ts';
import { useAttempt } from '../loading.ts';
import { navigate } from '../navigation.tsx';
import { Choice, createFieldReader, optionsOf, type ReadField, Select } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { useVisitor } from '../visitor.ts';
import { readIdentity } from './identity.tsx';
import { DEMO, JobFields, type Mode } from './job-fields.tsx';
import { Options } from './options.tsx';
import { PriceCard } from './price-card.tsx';
import { agreeToPrice, DEFAULT_MINUTES, readParams, readTerms, withScheme } from './request.ts';

const SUBMIT_WORDS: Record<Mode, string> = {
  task: 'Hire',
  playbook: 'Hire and run the playbook',
  manual: 'Hire the computer',
};

export function HireForm({ agents, playbooks }: { agents: AgentListing[]; playbooks: PlaybookListing[] }): VNode {
  const { server } = useVisitor();
  const linkedPlaybook = new URLSearchParams(location.search).get('playbook');
  const [agent, setAgent] = useState(agents[0] as AgentListing);
  const [mode, setMode] = useState<Mode>(agent.hasModel && !linkedPlaybook ? 'task' : 'playbook');
  const [wantedTier, setTier] = useState<Session['tier']>('browser');
  const [offerIndex, setOfferIndex] = useState<number>();
  const [caps, setCaps] = useState({ minutes: DEFAULT_MINUTES, usd: undefined as string | undefined });
  const [chosenRows, setRows] = useState<File>();
  const rows = mode === 'manual' ? undefined : chosenRows;
  const attempt = useAttempt();
  const tier = agent.tiers.includes(wantedTier) ? wantedTier : (agent.tiers[0] ?? 'browser');
  // These choices change which fields there are, so a refusal may name one that has gone.
  useEffect(attempt.forgetError, [agent, mode, tier]);
  const [repairs, setRepairs] = useState(false);
  const price = findPrice(agent.prices[tier], { model: mode === 'task', repair: mode === 'playbook' && repairs });
  const offers = price?.offers ?? [];
  const offer = offers[offerIndex ?? -1] ?? offers.find(({ network }) => network.startsWith('eip155:')) ?? offers[0];

  async function readJob(read: ReadField, form: HTMLFormElement): Promise<HireInput> {
    const startUrl = withScheme(read('start'));
    if (mode !== 'playbook') return { task: read('task'), startUrl };
    const name = read('playbook');
    if (name === DEMO) return { ...server.demo };
    if (!name) throw new Error('There is no playbook to run. Save one in the dashboard first.');
    return {
      task: name,
      playbook: await readPlaybook(name),
      params: readParams(form),
      repair: Boolean(read('repair')),
    };
  }

  function hire(event: SubmitEvent): void {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const read = createFieldReader(form);
    attempt.run(async () => {
      const terms = { ...readTerms(read, form, offer), ...(await readIdentity(read, form)) };
      const request = {
        ...terms,
        ...agreeToPrice(price?.usd, offer),
        ...(await readJob(read, form)),
        agentId: agent.id,
        tier,
      };
      if (!rows) return navigate(`/live/${(await connect().startSession(request)).id}`);
      const defaults = playbooks.find(({ name }) => name === read('playbook'))?.params;
      navigate(`/batches/${(await connect().startBatch(toBatchRequest(request, read, rows, defaults))).id}`);
    });
  }

  function noteCaps({ currentTarget }: { currentTarget: HTMLFormElement }): void {
    const read = createFieldReader(currentTarget);
    setCaps({ minutes: Number(read('minutes')), usd: read('cap') });
    setRepairs(Boolean(read('repair')));
  }

  const chooseAgent = (id: string): void => setAgent(agents.find((each) => each.id === id) ?? agent);
  const tiers = Object.fromEntries(agent.tiers.map((each) => [each, TIERS[each]]));
  return (
    <form class="columns" onSubmit={hire} onInput={noteCaps}>
      <div class="stack spacious">
        <Card title="The job">
          <div class="row wrap ends">
            <div class="grow">
              <Select label="Agent" options={optionsOf(agents)} onChange={chooseAgent} />
            </div>
            {agent.tiers.length > 1 && <Choice label="Tier" value={tier} options={tiers} onChange={setTier} />}
          </div>
          <JobFields
            agent={agent}
            playbooks={playbooks}
            linked={linkedPlaybook}
            mode={mode}
            onMode={setMode}
            hasRows={Boolean(rows)}
          />
        </Card>
        <div hidden={mode === 'manual'}>
          <RowsFields file={rows} onFile={setRows} />
        </div>
        <Options agent={agent} tier={tier} />
      </div>
      <PriceCard
        usd={price?.usd}
        offers={offers}
        offer={offer}
        onOffer={setOfferIndex}
        caps={caps}
        attempt={attempt}
        isBatch={Boolean(rows)}
        submit={rows ? 'Hire and run the rows' : SUBMIT_WORDS[mode]}
      />
    </form>
  );
}
