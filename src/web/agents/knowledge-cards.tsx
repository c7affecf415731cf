import type { VNode } from 'preact';
import type { Memory, SkillListing } from '../../protocol/knowledge.ts';
import { call } from '../api.ts';
import { counted, formatTime } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { DangerButton } from '../ui/buttons.tsx';
import { FileButton } from '../ui/files.tsx';
import { Item, ListCard } from '../ui/layout.tsx';
import { readTextFile } from '../user-file.ts';

export function MemoriesCard({ agentId }: { agentId: string }): VNode {
  const path = `/api/memories/${agentId}`;
  const loaded = useLoaded(async () => (await call('GET /api/memories/:agentId', { agentId })).memories);

  async function importFiles(files: File[]): Promise<void> {
    const body = (await Promise.all(files.map((file) => readTextFile(file, 4)))).join('\n');
    await call('PATCH /api/memories/:agentId', { agentId, body });
    loaded.reload();
  }

  const remove = (memoryId: string) => call('DELETE /api/memories/:agentId/:memoryId', { agentId, memoryId });
  const row = ({ id, name, type, body, updatedAt }: Memory): VNode => (
    <Item key={id} name={name} details={[type, formatTime(updatedAt)]} text={body}>
      <DangerButton label="Delete" of={name} onPress={() => remove(id).then(loaded.reload)} />
    </Item>
  );
  const buttons = (
    <div class="row">
      <FileButton label="Import memories" onFiles={importFiles} />
      {Boolean(loaded.value?.length) && (
        <a class="button" href={`${path}?format=markdown`} download>
          Export
        </a>
      )}
    </div>
  );
  return (
    <ListCard
      title="What it remembers of you"
      hint="Only you, and this agent in your sessions, can read these."
      aside={buttons}
      loaded={loaded}
      row={row}
      empty="Nothing yet."
    />
  );
}

export function SkillsCard({ agentId, isOwn }: { agentId: string; isOwn: boolean }): VNode {
  const loaded = useLoaded(async () => (await call('GET /api/agents/:id/skills', { id: agentId })).skills);

  async function install(chosen: File[]): Promise<void> {
    const files = await Promise.all(chosen.map(async (file) => [file.name, await readTextFile(file, 1)]));
    await call('POST /api/agents/:id/skills', { id: agentId, json: { files: Object.fromEntries(files) } });
    loaded.reload();
  }

  const remove = (name: string) => call('DELETE /api/agents/:id/skills/:name', { id: agentId, name });
  const row = ({ name, description, playbooks }: SkillListing): VNode => (
    <Item key={name} name={name} details={[description]}>
      {playbooks.length > 0 && <span class="badge">{counted(playbooks.length, 'playbook')}</span>}
      {isOwn && <DangerButton label="Remove" of={name} onPress={() => remove(name).then(loaded.reload)} />}
    </Item>
  );
  const hint = isOwn && (
    <>
      Choose a <Link href="/docs/memory-and-skills">SKILL.md</Link> together with its playbooks.
    </>
  );
  return (
    <ListCard
      title="Skills"
      hint={hint}
      aside={isOwn && <FileButton label="Install a skill" onFiles={install} />}
      loaded={loaded}
      row={row}
      empty="It has none."
    />
  );
}
