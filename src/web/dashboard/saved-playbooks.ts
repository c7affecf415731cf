import type { Bodies } from '../../protocol/api/index.ts';
import type { PlaybookListing } from '../../protocol/saved-playbook.ts';
import { call } from '../api.ts';

export async function savePlaybook(name: string, json: Bodies['PUT /api/playbooks/:name']): Promise<void> {
  // A browser would resolve a name made of dots as a part of the path, before the server could refuse it.
  if (/^\.*$/.test(name)) throw new Error('Give the playbook a name.');
  await call('PUT /api/playbooks/:name', { name, json });
}

export async function listPlaybooks(): Promise<PlaybookListing[]> {
  return (await call('GET /api/playbooks')).playbooks;
}

export async function readPlaybook(name: string): Promise<string> {
  return (await call('GET /api/playbooks/:name', { name })).source;
}
