import { AgentComputerError } from '../base/errors.ts';
import type { ApiKey } from '../protocol/account.ts';
import { readNote } from '../server/config/data-folder.ts';
import { parseSettings } from '../server/config/settings.ts';
import { attach } from './connect.ts';
import type { Invocation } from './program.ts';
import { print, printJson, say } from './terminal.ts';

export async function showKey({ settings }: Invocation): Promise<number> {
  const { dataDir } = parseSettings(settings);
  const key = await readNote(dataDir, 'owner.key');
  if (!key) throw new AgentComputerError('not_found', `${dataDir} has no key yet: run "agent-computer serve" once.`);
  print(key);
  return 0;
}

export async function signIn(invocation: Invocation): Promise<number> {
  print((await (await attach(invocation)).request<{ url: string }>('POST', '/api/sign-in-links')).url);
  return 0;
}

export async function createKey(invocation: Invocation): Promise<number> {
  const { args, options } = invocation;
  const scopes = Array.isArray(options.scope)
    ? options.scope.flatMap((list) => list.toLowerCase().split(/\s*,\s*/))
    : undefined;
  const request = { name: args[0], scopes, agentId: options.agent };
  const made = await (await attach(invocation)).request<ApiKey & { key: string }>('POST', '/api/keys', request);
  say(`Key ${made.id} may: ${made.scopes.join(', ')}. It is shown only this once.`);
  if (options.json) printJson(made);
  else print(made.key);
  return 0;
}

export async function listKeys(invocation: Invocation): Promise<number> {
  const { keys } = await (await attach(invocation)).request<{ keys: ApiKey[] }>('GET', '/api/keys');
  if (invocation.options.json) printJson({ keys });
  else
    for (const { id, scopes, agentId, name } of keys)
      print([id, scopes.join(), agentId, name].filter(Boolean).join('  '));
  return 0;
}

export async function revokeKey(invocation: Invocation): Promise<number> {
  const [id = ''] = invocation.args;
  await (await attach(invocation)).request('DELETE', `/api/keys/${encodeURIComponent(id)}`);
  print(`Revoked ${id}.`);
  return 0;
}

export async function rotateKey(invocation: Invocation): Promise<number> {
  const { kid } = await (await attach(invocation)).request<{ kid: string }>('POST', '/api/signing-keys');
  print(`Receipts are now signed by ${kid}. Older ones still verify.`);
  return 0;
}
