import type { VNode } from 'preact';
import { get, send } from '../api.ts';
import { formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { saveFile } from '../ui/copying.tsx';
import { DangerButton, Field, Form, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Await, Empty, Problem } from '../ui/states.tsx';
import { readTextFile } from '../user-file.ts';
import { listProfiles, profilePath } from './saved-profiles.ts';

async function readStorageState(file: File): Promise<unknown> {
  const text = await readTextFile(file, 10);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${file.name} is not JSON. Choose a file that Playwright's storageState() wrote.`);
  }
}

export function Profiles(): VNode {
  const loaded = useLoaded(listProfiles);
  const attempt = useAttempt();

  async function importProfile(read: ReadField, form: HTMLFormElement): Promise<void> {
    const name = read('name') ?? '';
    if (loaded.value?.some((profile) => profile.name === name))
      throw new Error(`You have a profile named ${name}. Delete it first, or choose another name.`);
    await send('PUT', profilePath(name), await readStorageState(new FormData(form).get('file') as File));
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
        onClick={() => attempt.run(async () => saveFile(`${name}.json`, await get(profilePath(name))))}
      >
        Export
      </button>
      <DangerButton
        label="Delete"
        of={name}
        attempt={attempt}
        onConfirm={() => send('DELETE', profilePath(name)).then(loaded.reload)}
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
        <Await loaded={loaded}>
          {(profiles) => (profiles.length > 0 ? <ul class="rows">{profiles.map(row)}</ul> : empty)}
        </Await>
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
