import type { VNode } from 'preact';
import type { Memory, SkillListing } from '../../protocol/knowledge.ts';
import { readApiError } from '../../sdk/errors.ts';
import { call } from '../api.ts';
import { counted, formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { FileButton } from '../ui/files.tsx';
import { DangerButton } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { List, Problem } from '../ui/states.tsx';
import { readTextFile } from '../user-file.ts';

export function MemoriesCard({ agentId }: { agentId: string }): VNode {
  const path = `/api/memories/${agentId}`;
  const loaded = useLoaded(async () => (await call('GET /api/memories/:agentId', { agentId })).memories);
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
          onConfirm={() =>
            call('DELETE /api/memories/:agentId/:memoryId', { agentId, memoryId: id }).then(loaded.reload)
          }
        />
      </div>
      <p class="prose">{body}</p>
    </li>
  );
  const buttons = (
    <div class="row">
      <FileButton label="Import memories" attempt={attempt} onFiles={importFiles} />
      {Boolean(loaded.value?.length) && (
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
      <List loaded={loaded} row={row} empty={<p class="muted">Nothing yet.</p>} />
    </Card>
  );
}

export function SkillsCard({ agentId, isOwn }: { agentId: string; isOwn: boolean }): VNode {
  const loaded = useLoaded(async () => (await call('GET /api/agents/:id/skills', { id: agentId })).skills);
  const attempt = useAttempt();

  async function install(chosen: File[]): Promise<void> {
    const files = await Promise.all(chosen.map(async (file) => [file.name, await readTextFile(file, 1)]));
    await call('POST /api/agents/:id/skills', { id: agentId, json: { files: Object.fromEntries(files) } });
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
          onConfirm={() => call('DELETE /api/agents/:id/skills/:name', { id: agentId, name }).then(loaded.reload)}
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
      aside={isOwn && <FileButton label="Install a skill" attempt={attempt} onFiles={install} />}
    >
      <Problem error={attempt.error} />
      <List loaded={loaded} row={row} empty={<p class="muted">It has none.</p>} />
    </Card>
  );
}
