import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PlaybookListing } from '../../protocol/saved-playbook.ts';
import { call } from '../api.ts';
import { counted, formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { saveFile } from '../ui/copying.tsx';
import { DangerButton, Field, Form, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Empty, List, Problem } from '../ui/states.tsx';
import { listPlaybooks, readPlaybook, savePlaybook } from './saved-playbooks.ts';

const EXAMPLE = `steps:
  - { type: navigate, url: 'https://example.com' }
  - { type: expect, text: Example Domain }`;

interface Draft {
  name: string;
  source: string;
}

function Editor({ draft, onDone }: { draft: Draft; onDone(): void }): VNode {
  async function save(read: ReadField, form: HTMLFormElement): Promise<void> {
    const name = read('name') ?? '';
    // Untrimmed, so that an error's line is the line in the field.
    const source = String(new FormData(form).get('source'));
    await savePlaybook(name, { source, replace: name === draft.name });
    onDone();
  }
  return (
    <Card title={draft.name ? 'Edit the playbook' : 'New playbook'}>
      <Form submit="Save playbook" onSubmit={save} onCancel={onDone}>
        <Field label="Playbook name" hint={draft.name && 'Under another name, it is saved as a copy.'}>
          <input name="name" required maxLength={100} defaultValue={draft.name} autocomplete="off" />
        </Field>
        <Field label="Steps, in YAML or JSON" hint={<Link href="/docs/playbooks">How to write one</Link>}>
          <textarea
            name="source"
            class="mono"
            required
            rows={14}
            spellcheck={false}
            placeholder={EXAMPLE}
            defaultValue={draft.source}
          />
        </Field>
      </Form>
    </Card>
  );
}

export function Playbooks(): VNode {
  const loaded = useLoaded(listPlaybooks);
  const attempt = useAttempt();
  const [draft, setDraft] = useState<Draft>();
  function done(): void {
    setDraft(undefined);
    loaded.reload();
  }
  if (draft) return <Editor draft={draft} onDone={done} />;

  const withSource = (label: string, name: string, use: (source: string) => void): VNode => (
    <button
      type="button"
      aria-label={`${label} ${name}`}
      onClick={() => attempt.run(() => readPlaybook(name).then(use))}
    >
      {label}
    </button>
  );
  const row = ({ name, steps, updatedAt }: PlaybookListing): VNode => (
    <li key={name} class="row wrap">
      <div class="grow wide">
        <strong class="clip block">{name}</strong>
        <span class="muted small">
          {counted(steps, 'step')} · saved {formatTime(updatedAt)}
        </span>
      </div>
      <Link href={`/hire?playbook=${encodeURIComponent(name)}`} class="button">
        Run
      </Link>
      {withSource('Edit', name, (source) => setDraft({ name, source }))}
      {withSource('Export', name, (source) => saveFile(`${name}.yaml`, source))}
      <DangerButton
        label="Delete"
        of={name}
        attempt={attempt}
        onConfirm={() => call('DELETE /api/playbooks/:name', { name }).then(loaded.reload)}
      />
    </li>
  );
  const create = (
    <button type="button" onClick={() => setDraft({ name: '', source: '' })}>
      New playbook
    </button>
  );
  const empty = (
    <Empty title="No playbook yet">
      <p>Open a finished session and choose "Save as playbook", or write one.</p>
    </Empty>
  );
  return (
    <Card title="Playbooks" hint="Fixed steps that run with no model, and cost no tokens." aside={create}>
      <Problem error={attempt.error} />
      <List loaded={loaded} row={row} empty={empty} />
    </Card>
  );
}
