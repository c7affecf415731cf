import type { VNode } from 'preact';
import type { Bodies } from '../../protocol/api/index.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { saveFile } from '../ui/copying.tsx';
import { DangerButton, Field, Form, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Empty, List, Problem } from '../ui/states.tsx';
import { readTextFile } from '../user-file.ts';

/** The server checks the shape. */
async function readStorageState(file: File): Promise<Bodies['PUT /api/profiles/:name']> {
  const text = await readTextFile(file, 10);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${file.name} is not JSON. Choose a file that Playwright's storageState() wrote.`);
  }
}

export function Profiles(): VNode {
  const loaded = useLoaded(async () => (await call('GET /api/profiles')).profiles);
  const attempt = useAttempt();

  async function importProfile(read: ReadField, form: HTMLFormElement): Promise<void> {
    const name = read('name') ?? '';
    if (loaded.value?.some((profile) => profile.name === name))
      throw new Error(`You have a profile named ${name}. Delete it first, or choose another name.`);
    const json = await readStorageState(new FormData(form).get('file') as File);
    await call('PUT /api/profiles/:name', { name, json });
    form.reset();
    loaded.reload();
  }

  const row = ({ name, updatedAt }: { name: string; updatedAt: string }): VNode => (
    <li key={name} class="row wrap">
      <div class="grow">
        <strong class="clip block">{name}</strong>
        <span class="muted small">Saved {formatTime(updatedAt)}</span>
      </div>
      <button
        type="button"
        aria-label={`Export ${name}`}
        onClick={() =>
          attempt.run(async () => saveFile(`${name}.json`, await call('GET /api/profiles/:name', { name })))
        }
      >
        Export
      </button>
      <DangerButton
        label="Delete"
        of={name}
        attempt={attempt}
        onConfirm={() => call('DELETE /api/profiles/:name', { name }).then(loaded.reload)}
      />
    </li>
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
      <Card title="Profiles" hint="Saved logins: cookies and local storage, sealed under the server's key.">
        <Problem error={attempt.error} />
        <List loaded={loaded} row={row} empty={empty} />
      </Card>
      <Card title="Import a profile">
        <Form submit="Import" done="Imported." onSubmit={importProfile}>
          <div class="halves">
            <Field label="Profile name">
              <input name="name" required maxLength={64} autocomplete="off" />
            </Field>
            <Field label="Playwright storage state">
              <input name="file" type="file" required />
            </Field>
          </div>
        </Form>
      </Card>
    </>
  );
}
