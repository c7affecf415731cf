import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PlaybookListing } from '../../protocol/saved-playbook.ts';
import { call, listPlaybooks, readPlaybook, savePlaybook } from '../api.ts';
import { counted, formatTime } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { saveFile } from '../ui/copying.tsx';
import { Form, Input, type ReadField, TextArea } from '../ui/forms.tsx';
import { Card, Item, ListCard } from '../ui/layout.tsx';
import { Empty } from '../ui/states.tsx';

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
    // The source is not trimmed, so that the line in an error is the line in the field.
    const source = String(new FormData(form).get('source'));
    await savePlaybook(name, { source, replace: name === draft.name });
    onDone();
  }
  const help = <Link href="/docs/playbooks">How to write one</Link>;
  return (
    <Card title={draft.name ? 'Edit the playbook' : 'New playbook'}>
      <Form submit="Save playbook" onSubmit={save} onCancel={onDone}>
        <Input
          label="Playbook name"
          hint={draft.name && 'Under another name, it is saved as a copy.'}
          name="name"
          required
          maxLength={100}
          defaultValue={draft.name}
        />
        <TextArea
          label="Steps, in YAML or JSON"
          hint={help}
          name="source"
          class="mono"
          required
          rows={14}
          spellcheck={false}
          placeholder={EXAMPLE}
          defaultValue={draft.source}
        />
      </Form>
    </Card>
  );
}

export function Playbooks(): VNode {
  const loaded = useLoaded(listPlaybooks);
  const [draft, setDraft] = useState<Draft>();
  function done(): void {
    setDraft(undefined);
    loaded.reload();
  }
  if (draft) return <Editor draft={draft} onDone={done} />;

  const remove = (name: string) => call('DELETE /api/playbooks/:name', { name }).then(loaded.reload);
  const withSource = (label: string, name: string, use: (source: string) => void): VNode => (
    <Button label={label} aria-label={`${label} ${name}`} onPress={() => readPlaybook(name).then(use)} />
  );
  const row = ({ name, steps, updatedAt }: PlaybookListing): VNode => (
    <Item key={name} name={name} details={[counted(steps, 'step'), `saved ${formatTime(updatedAt)}`]}>
      <Link href={`/hire?playbook=${encodeURIComponent(name)}`} class="button">
        Run
      </Link>
      {withSource('Edit', name, (source) => setDraft({ name, source }))}
      {withSource('Export', name, (source) => saveFile(`${name}.yaml`, source))}
      <DangerButton label="Delete" of={name} onPress={() => remove(name)} />
    </Item>
  );
  const create = <Button label="New playbook" onPress={() => setDraft({ name: '', source: '' })} />;
  const empty = (
    <Empty title="No playbook yet">
      <p>Open a finished session and choose "Save as playbook", or write one.</p>
    </Empty>
  );
  return (
    <ListCard
      title="Playbooks"
      hint="Fixed steps that run with no model, and cost no tokens."
      aside={create}
      loaded={loaded}
      row={row}
      empty={empty}
    />
  );
}
