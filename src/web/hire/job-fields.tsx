import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PlaybookListing } from '../../protocol/saved-playbook.ts';
import type { AgentListing } from '../../sdk/index.ts';
import { counted } from '../format.ts';
import { Link } from '../navigation.tsx';
import { Check, Choice, Input, Select, TextArea } from '../ui/forms.tsx';
import { Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { PARAM_FIELD } from './request.ts';

export type Mode = 'task' | 'playbook' | 'manual';

/** This name cannot clash with a saved playbook's, because none holds a slash. */
export const DEMO = '/demo';

interface Props {
  agent: AgentListing;
  playbooks: PlaybookListing[];
  /** The page's address may name a playbook. */
  linked: string | null;
  mode: Mode;
  /** A batch's columns fill the parameters. */
  hasRows: boolean;
  onMode(mode: Mode): void;
}

function NoModel(): VNode {
  const { server, account } = useVisitor();
  if (server.hasModel) {
    return (
      <Notice>
        This agent's price does not cover the AI model, so only approved accounts may use it. For tasks in plain
        language, ask the operator to approve yours.
      </Notice>
    );
  }
  return (
    <Notice>
      <span>
        <strong>No AI model is set.</strong> For tasks in plain language,{' '}
        {account?.role === 'owner' ? 'set' : 'ask the operator to set'}{' '}
        {server.modelKeyVariables.map((name, index, names) => (
          <Fragment key={name}>
            {index === 0 ? '' : index === names.length - 1 ? ' or ' : ', '}
            <code>{name}</code>
          </Fragment>
        ))}{' '}
        and start the server again.
      </span>
    </Notice>
  );
}

function PlaybookFields({ agent, playbooks, linked, hasRows }: Props): VNode {
  const { demo } = useVisitor().server;
  const names = [...(demo ? [DEMO] : []), ...playbooks.map(({ name }) => name)];
  const [chosen, setChosen] = useState(names.find((name) => name === linked) ?? names[0]);
  const saved = playbooks.find(({ name }) => name === chosen);
  if (!chosen) {
    return (
      <p class="muted">
        You have no playbook yet. <Link href="/dashboard/playbooks">Write one</Link>, or save a finished session as one.
      </p>
    );
  }
  return (
    <>
      <Select
        label="Playbook to run"
        name="playbook"
        value={chosen}
        options={names.map((name) => [name, name === DEMO ? 'Demo: order from the demo shop' : name])}
        onChange={setChosen}
      />
      <div class="well stack">
        <span class="badge">Playbook, not AI</span>
        <p>{saved ? `${counted(saved.steps, 'fixed step')}, with no model.` : demo?.task}</p>
        {!saved && (
          <details>
            <summary>Its fixed steps, which run on this server's demo shop</summary>
            <pre>{demo?.playbook}</pre>
          </details>
        )}
        {Object.entries(saved?.params ?? {}).map(([name, fallback]) => (
          <Input
            key={`${chosen} ${name}`}
            label={name}
            name={PARAM_FIELD + name}
            required={fallback === null && !hasRows}
            defaultValue={fallback ?? ''}
          />
        ))}
      </div>
      {saved && agent.hasModel && (
        <Check
          name="repair"
          label="Repair broken steps"
          hint={`If a step no longer matches, ${agent.model} sees the page and does it.`}
        />
      )}
    </>
  );
}

function OwnFields({ agent, mode }: Pick<Props, 'agent' | 'mode'>): VNode {
  const { demo } = useVisitor().server;
  function useDemo({ currentTarget }: { currentTarget: HTMLButtonElement }): void {
    const fields = currentTarget.form?.elements;
    Object.assign(fields?.namedItem('task') ?? {}, { value: demo?.task });
    Object.assign(fields?.namedItem('start') ?? {}, { value: demo?.startUrl });
  }
  const example = demo && (
    <button type="button" class="link" onClick={useDemo}>
      Try a job on the demo shop.
    </button>
  );
  return (
    <>
      {mode === 'task' ? (
        <TextArea
          label="Task"
          hint={[`Done by ${agent.model}. `, example]}
          name="task"
          required
          rows={5}
          maxLength={20_000}
          placeholder="Say what you want done, and what you want back."
        />
      ) : (
        <p class="muted">You get the computer with no job. Take over to use it yourself, such as to save a login.</p>
      )}
      <Input label="Start page" name="start" inputMode="url" placeholder="example.com" />
    </>
  );
}

export function JobFields(props: Props): VNode {
  const { agent, mode, onMode } = props;
  const modes = { ...(agent.hasModel && { task: 'In words' }), playbook: 'By playbook', manual: 'By hand' };
  return (
    <>
      {!agent.hasModel && <NoModel />}
      <Choice label="How the job is given" value={mode} options={modes} onChange={onMode} />
      {mode === 'playbook' ? <PlaybookFields {...props} /> : <OwnFields {...props} />}
    </>
  );
}
