import type { PlaybookListing } from '../../protocol/saved-playbook.ts';
import { get } from '../api.ts';

export function playbookPath(name: string): string {
  // A browser would resolve these as parts of the path, before the server could refuse them.
  if (/^\.*$/.test(name)) throw new Error('Give the playbook a name.');
  return `/api/playbooks/${encodeURIComponent(name)}`;
}

export async function listPlaybooks(): Promise<PlaybookListing[]> {
  return (await get<{ playbooks: PlaybookListing[] }>('/api/playbooks')).playbooks;
}

export async function readPlaybook(name: string): Promise<string> {
  return (await get<{ source: string }>(playbookPath(name))).source;
}
