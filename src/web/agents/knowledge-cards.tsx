import type { VNode } from 'preact';
import type { Memory, SkillListing } from '../../protocol/knowledge.ts';
import { readApiError } from '../../sdk/errors.ts';
import { get, send } from '../api.ts';
import { counted, formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { DangerButton } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Await, Problem } from '../ui/states.tsx';
import { readTextFile } from '../user-file.ts';

function FileButton({ label, onFiles }: { label: string; onFiles(files: File[]): void }): VNode {
  function choose({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (files.length > 0) onFiles(files);
  }
  return (
    <label class="button">
      {label}
      <input type="file" class="unseen" multiple onChange={choose} />
    </label>
  );
}

export function MemoriesCard({ agentId }: { agentId: string }): VNode {
  const path = `/api/memories/${agentId}`;
  const loaded = useLoaded(() => get<{ memories: Memory[] }>(path));
  const attempt = useAttempt();

  async function importFiles(files: File[]): Promise<void> {
    const body = (await Promise.all(files.map((file) => readTextFile(file, 4)))).join('\n');
    const response = await fetch(path, { method: 'PATCH', body });
    if (!response.ok) throw await readApiError(response);
    loaded.reload();
  }

  const row = ({ id, name, type, body, updatedAt }: Memory): VNode => (
    <li key={id} class="stack">
      <div class="row">
        <div class="grow">
          <strong class="clip block">{name}</strong>
          <span class="muted small">
            {type} · {formatTime(updatedAt)}
          </span>
        </div>
        <DangerButton
          label="Delete"
          of={name}
          attempt={attempt}
          onConfirm={() => send('DELETE', `${path}/${id}`).then(loaded.reload)}
        />
      </div>
      <p class="prose">{body}</p>
    </li>
  );
  const buttons = (
    <div class="row">
      <FileButton label="Import memories" onFiles={(files) => attempt.run(() => importFiles(files))} />
      {Boolean(loaded.value?.memories.length) && (
        <a class="button" href={`${path}?format=markdown`} download>
          Export
        </a>
      )}
    </div>
  );
  return (
    <Card
      title="What it remembers of you"
      hint="Only you, and this agent in your sessions, can read these."
      aside={buttons}
    >
      <Problem error={attempt.error} />
      <Await loaded={loaded}>
        {({ memories }) =>
          memories.length > 0 ? <ul class="rows">{memories.map(row)}</ul> : <p class="muted">Nothing yet.</p>
        }
      </Await>
    </Card>
  );
}

export function SkillsCard({ agentId, isOwn }: { agentId: string; isOwn: boolean }): VNode {
  const path = `/api/agents/${agentId}/skills`;
  const loaded = useLoaded(() => get<{ skills: SkillListing[] }>(path));
  const attempt = useAttempt();

  async function install(chosen: File[]): Promise<void> {
    const files = await Promise.all(chosen.map(async (file) => [file.name, await readTextFile(file, 1)]));
    await send('POST', path, { files: Object.fromEntries(files) });
    loaded.reload();
  }

  const row = ({ name, description, playbooks }: SkillListing): VNode => (
    <li key={name} class="row">
      <div class="grow">
        <strong>{name}</strong>{' '}
        {playbooks.length > 0 && <span class="badge">{counted(playbooks.length, 'playbook')}</span>}
        <p class="muted small">{description}</p>
      </div>
      {isOwn && (
        <DangerButton
          label="Remove"
          of={name}
          attempt={attempt}
          onConfirm={() => send('DELETE', `${path}/${encodeURIComponent(name)}`).then(loaded.reload)}
        />
      )}
    </li>
  );
  const hint = isOwn && (
    <>
      Choose a <Link href="/docs/memory-and-skills">SKILL.md</Link> together with its playbooks.
    </>
  );
  return (
    <Card
      title="Skills"
      hint={hint}
      aside={isOwn && <FileButton label="Install a skill" onFiles={(files) => attempt.run(() => install(files))} />}
    >
      <Problem error={attempt.error} />
      <Await loaded={loaded}>
        {({ skills }) =>
          skills.length > 0 ? <ul class="rows">{skills.map(row)}</ul> : <p class="muted">It has none.</p>
        }
      </Await>
    </Card>
  );
}
