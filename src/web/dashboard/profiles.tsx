import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Bodies } from '../../protocol/api/index.ts';
import type { ProfileListing } from '../../protocol/profile.ts';
import { call, connect, listProfiles } from '../api.ts';
import { formatTime } from '../format.ts';
import { withScheme } from '../hire/request.ts';
import { useLoaded } from '../loading.ts';
import { navigate } from '../navigation.tsx';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { saveFile } from '../ui/copying.tsx';
import { Form, Input, type ReadField } from '../ui/forms.tsx';
import { Card, Item, ListCard } from '../ui/layout.tsx';
import { Empty } from '../ui/states.tsx';
import { readTextFile } from '../user-file.ts';
import { useVisitor } from '../visitor.ts';

const MAX_SITES_SHOWN = 5;

function describeSites({ sites }: Pick<ProfileListing, 'sites'>): string[] {
  const shown = sites.slice(0, MAX_SITES_SHOWN).map(({ site, since }) => `${site} since ${formatTime(since)}`);
  if (sites.length > shown.length) shown.push(`${sites.length - shown.length} more`);
  return sites.length > 0 ? shown : ['No site yet'];
}

function GuidedLogin(): VNode {
  const { server } = useVisitor();
  async function start(read: ReadField): Promise<void> {
    const login = { guidedLogin: true, profile: read('profile'), startUrl: withScheme(read('url')) };
    navigate(`/live/${(await connect().startSession({ ...login, windowed: server.windowed.available })).id}`);
  }
  return (
    <Card
      title="Log in to a site"
      hint="You get a browser, sign in yourself, and save. Use a profile's name again to renew it or add a site. It is billed like any session."
    >
      <Form submit="Log in" onSubmit={start}>
        <div class="halves">
          <Input label="Save as" name="profile" required maxLength={64} placeholder="shop" />
          <Input label="Address of the site" name="url" required placeholder="shop.example/account" />
        </div>
      </Form>
    </Card>
  );
}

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
  const row = ({ name, ...rest }: ProfileListing): VNode => (
    <Item key={name} name={name} details={[...describeSites(rest), `Saved ${formatTime(rest.updatedAt)}`]}>
      <Button label="Export" aria-label={`Export ${name}`} onPress={() => save(name)} />
      <DangerButton label="Delete" of={name} onPress={() => remove(name)} />
    </Item>
  );
  const empty = (
    <Empty title="No saved login yet">
      <p>Log in once, below. Later sessions that name the profile start logged in.</p>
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
      <GuidedLogin />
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
