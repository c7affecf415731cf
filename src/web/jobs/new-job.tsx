import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SavedJob } from '../../protocol/job.ts';
import type { PlaybookListing } from '../../protocol/saved-playbook.ts';
import { toGivenFile } from '../../sdk/given-file.ts';
import type { JobInput } from '../../sdk/index.ts';
import { connect, listPlaybooks, listProfiles, listSecrets } from '../api.ts';
import { PARAM_FIELD, parseDollars, withScheme } from '../hire/request.ts';
import { useLoaded } from '../loading.ts';
import { Link, navigate } from '../navigation.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Check, Form, Input, type ReadField, Select, TextArea } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Await } from '../ui/states.tsx';
import { readCron, ScheduleFields } from './schedule-fields.tsx';

async function readJob(read: ReadField, form: HTMLFormElement): Promise<JobInput> {
  const data = new FormData(form);
  const file = data.get('rows');
  // A parameter is not trimmed. An empty one is left to the playbook's default, a column or the webhook.
  const params = [...data].flatMap(([field, value]) =>
    field.startsWith(PARAM_FIELD) && value ? [[field.slice(PARAM_FIELD.length), String(value)]] : [],
  );
  const storedSecrets = data.getAll('secret').map(String);
  return {
    name: read('name') ?? '',
    savedPlaybook: read('playbook'),
    rows: file instanceof File && file.name ? await toGivenFile({ name: file.name, content: file }) : undefined,
    cron: readCron(read),
    timeZone: read('timeZone'),
    hook: read('hook') !== undefined,
    hire: {
      task: read('task'),
      startUrl: withScheme(read('start')),
      params: params.length > 0 ? Object.fromEntries(params) : undefined,
      profile: read('profile'),
      saveProfile: read('saveProfile') !== undefined,
      storedSecrets: storedSecrets.length > 0 ? storedSecrets : undefined,
      maxSpendUsd: parseDollars(read('cap')),
    },
  };
}

function WorkFields({ playbooks, secrets }: { playbooks: PlaybookListing[]; secrets: string[] }): VNode {
  const [chosen, setChosen] = useState(playbooks[0]?.name ?? '');
  const playbook = playbooks.find(({ name }) => name === chosen);
  const options = playbooks.map(({ name }): [string, string] => [name, `Playbook: ${name}`]);
  return (
    <>
      <Select
        label="Work"
        name="playbook"
        value={chosen}
        options={[...options, ['', 'A task in words, for a model']]}
        onChange={setChosen}
      />
      {!playbook && <TextArea label="Task" name="task" required rows={3} maxLength={20_000} />}
      {!playbook &&
        secrets.map((name) => <Check key={name} name="secret" value={name} label={`It may type ${name}`} />)}
      <div class="halves">
        {Object.entries(playbook?.params ?? {}).map(([name, fallback]) => (
          <Input key={`${chosen} ${name}`} label={name} name={PARAM_FIELD + name} placeholder={fallback ?? ''} />
        ))}
        <Input label="Start page" name="start" inputMode="url" placeholder={playbook ? 'Optional' : 'example.com'} />
        <Input
          label="Rows, as CSV or XLSX"
          hint="Optional. Each run enters every row, and the columns fill the parameters."
          name="rows"
          type="file"
          accept=".csv,.tsv,.txt,.xlsx"
        />
      </div>
    </>
  );
}

function HookCard({ job: { id, name, hookUrl, hookSecret } }: { job: SavedJob }): VNode {
  return (
    <Card title={`Saved ${name}`} hint="Sign each call to its webhook with this secret, which is shown only now.">
      <Copyable text={hookUrl ?? ''} label="Webhook address" />
      <Copyable text={hookSecret ?? ''} label="Signing secret" />
      <div class="row wrap">
        <Link href={`/jobs/${id}`} class="button primary">
          Open the job
        </Link>
        <Link href="/docs/jobs#webhooks">How to call it</Link>
      </div>
    </Card>
  );
}

export function NewJob({ onSaved, onClose }: { onSaved(): void; onClose(): void }): VNode {
  const kept = useLoaded(() => Promise.all([listPlaybooks(), listProfiles(), listSecrets()]));
  const [saved, setSaved] = useState<SavedJob>();
  const [profile, setProfile] = useState('');
  async function save(read: ReadField, form: HTMLFormElement): Promise<void> {
    const job = await connect().createJob(await readJob(read, form));
    if (!job.hookSecret) return navigate(`/jobs/${job.id}`);
    setSaved(job);
    onSaved();
  }
  if (saved) return <HookCard job={saved} />;
  return (
    <Card title="New job" hint="Each run is paid from your wallet.">
      <Await loaded={kept}>
        {([playbooks, profiles, secrets]) => (
          <Form submit="Save job" onSubmit={save} onCancel={onClose}>
            <Input
              label="Name"
              hint="Letters, digits and dashes."
              name="name"
              required
              maxLength={64}
              placeholder="nightly-orders"
            />
            <WorkFields playbooks={playbooks} secrets={secrets.map(({ name }) => name)} />
            <div class="halves">
              <Select
                label="Saved login"
                name="profile"
                value={profile}
                options={[['', 'None'], ...profiles.map(({ name }): [string, string] => [name, name])]}
                onChange={setProfile}
              />
              <Input label="Most that a run may cost, in dollars" name="cap" inputMode="decimal" placeholder="No cap" />
            </div>
            {profile && (
              <Check
                name="saveProfile"
                defaultChecked
                label="Save the login after each run"
                hint="It then lasts longer on most sites."
              />
            )}
            <ScheduleFields />
          </Form>
        )}
      </Await>
    </Card>
  );
}
