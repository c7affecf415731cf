import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type AgentListing, formatAmount, type HireInput, type ServerInfo } from '../../sdk/index.ts';
import { connect, messageOf } from '../api.ts';
import { go } from '../navigation.tsx';
import { Notice } from '../parts.tsx';

const MAX_MINUTES = 1440;

interface Props {
  agent: AgentListing;
  server: ServerInfo;
}

function NoModel({ server }: Pick<Props, 'server'>): VNode {
  return (
    <Notice>
      <strong>No AI model is set.</strong> For tasks in plain language, set{' '}
      {server.modelKeyVariables.map((name, index, names) => (
        <Fragment key={name}>
          {index === 0 ? '' : index === names.length - 1 ? ' or ' : ', '}
          <code>{name}</code>
        </Fragment>
      ))}{' '}
      and start the server again.
    </Notice>
  );
}

function PlaybookOffer({ demo }: { demo: NonNullable<ServerInfo['demo']> }): VNode {
  return (
    <div class="offer">
      <span class="badge">Playbook, not AI</span>
      <p>{demo.task}</p>
      <details>
        <summary>Its fixed steps, which run on this server's demo shop</summary>
        <pre>{demo.playbook}</pre>
      </details>
    </div>
  );
}

function Cost({ agent, server, minutes }: Props & { minutes: number }): VNode {
  const offer = agent.prices.browser?.offers.find(({ symbol }) => symbol === 'USDC');
  if (!offer) return <p class="muted">This agent is free.</p>;
  const periods = Math.ceil((minutes * 60_000) / server.minuteMs);
  const priceOf = (count: number): string =>
    formatAmount(String(BigInt(offer.amount) * BigInt(count)), offer, server.testMoney);
  return (
    <p>
      <strong>{priceOf(1)}</strong> for each started minute
      {periods >= 1 && periods < 1e9 && <span class="muted">, at most {priceOf(periods)}</span>}
    </p>
  );
}

export function HireForm({ agent, server }: Props): VNode {
  const { demo } = server;
  const [task, setTask] = useState(demo?.task ?? '');
  const [startUrl, setStartUrl] = useState(demo?.startUrl ?? '');
  const [minutes, setMinutes] = useState(15);
  const [isHiring, setHiring] = useState(false);
  const [problem, setProblem] = useState<string>();

  async function hire(event: Event): Promise<void> {
    event.preventDefault();
    setHiring(true);
    setProblem(undefined);
    const job: HireInput | null = agent.hasModel ? { task, startUrl: startUrl.trim() || undefined } : demo;
    try {
      const session = await connect().startSession({ ...job, agentId: agent.id, maxDurationS: minutes * 60 });
      go(`/live/${session.id}`);
    } catch (error) {
      setProblem(messageOf(error));
      setHiring(false);
    }
  }

  if (!agent.hasModel && !demo) return <NoModel server={server} />;
  return (
    <form class="card stack" onSubmit={hire}>
      <div class="row spread">
        <h2>{agent.name}</h2>
        {agent.model && <span class="muted">{agent.model}</span>}
      </div>
      {!agent.hasModel && <NoModel server={server} />}
      {!agent.hasModel && demo && <PlaybookOffer demo={demo} />}
      {agent.hasModel && (
        <>
          <label>
            Task
            <textarea
              required
              rows={4}
              maxLength={20_000}
              value={task}
              onInput={(e) => setTask(e.currentTarget.value)}
            />
          </label>
          <label>
            Start page
            <input
              type="url"
              placeholder="https://"
              value={startUrl}
              onInput={(e) => setStartUrl(e.currentTarget.value)}
            />
          </label>
        </>
      )}
      <label>
        Time limit, in minutes
        <input
          type="number"
          required
          min={1}
          max={MAX_MINUTES}
          defaultValue={15}
          onInput={(e) => setMinutes(e.currentTarget.valueAsNumber)}
        />
      </label>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <div class="row spread">
        <Cost agent={agent} server={server} minutes={minutes} />
        <button type="submit" class="primary" disabled={isHiring}>
          {isHiring ? 'Hiring…' : agent.hasModel ? 'Hire' : 'Hire and run the playbook'}
        </button>
      </div>
    </form>
  );
}
