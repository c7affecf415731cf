import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Bodies } from '../../protocol/api/index.ts';
import { call, listProfiles } from '../api.ts';
import { formatTime } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { saveFile } from '../ui/copying.tsx';
import { Form, Input, type ReadField } from '../ui/forms.tsx';
import { Card, Item, ListCard } from '../ui/layout.tsx';
import { Empty } from '../ui/states.tsx';
import { readTextFile } from '../user-file.ts';

/** Only the syntax is checked here, because the server checks the shape. */
async function readStorageState(file: File): Promise<Bodies['PUT /api/profiles/:name']> {
  const text = await readTextFile(file, 10);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${file.name} is not JSON. Choose a file that Playwright's storageState() wrote.`);
  }
}

export function Profiles(): VNode {
  const loaded = useLoaded(listProfiles);
  const [leftOut, setLeftOut] = useState<string[]>();

  async function importProfile(read: ReadField, form: HTMLFormElement): Promise<void> {
    const name = read('name') ?? '';
    if (loaded.value?.some((profile) => profile.name === name))
      throw new Error(`You have a profile named ${name}. Delete it first, or choose another name.`);
    const json = await readStorageState(new FormData(form).get('file') as File);
    setLeftOut((await call('PUT /api/profiles/:name', { name, json })).leftOut);
    form.reset();
    loaded.reload();
  }

  const save = async (name: string) => saveFile(`${name}.json`, await call('GET /api/profiles/:name', { name }));
  const remove = (name: string) => call('DELETE /api/profiles/:name', { name }).then(loaded.reload);
  const row = ({ name, updatedAt }: { name: string; updatedAt: string }): VNode => (
    <Item key={name} name={name} details={[`Saved ${formatTime(updatedAt)}`]}>
      <Button label="Export" aria-label={`Export ${name}`} onPress={() => save(name)} />
      <DangerButton label="Delete" of={name} onPress={() => remove(name)} />
    </Item>
  );
  const empty = (
    <Empty title="No saved login yet">
      <p>
        Name a profile when you <Link href="/hire">hire</Link>, and log in once. Later sessions start logged in.
      </p>
    </Empty>
  );
  return (
    <>
      <ListCard
        title="Profiles"
        hint="Saved logins: cookies and what sites have stored, sealed under the server's key."
        loaded={loaded}
        row={row}
        empty={empty}
      />
      <Card title="Import a profile">
        <Form
          submit="Import"
          done={leftOut ? `Imported, without ${leftOut.join(', ')}.` : 'Imported.'}
          onSubmit={importProfile}
        >
          <div class="halves">
            <Input label="Profile name" name="name" required maxLength={64} />
            <Input label="Playwright storage state" name="file" type="file" required />
          </div>
        </Form>
      </Card>
    </>
  );
}
