import { AgentComputerError } from '../base/errors.ts';
import type { KeyScope } from '../protocol/account.ts';
import { callRoute } from '../sdk/call-route.ts';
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
  print((await callRoute(await attach(invocation), 'POST /api/sign-in-links')).url);
  return 0;
}

export async function createKey(invocation: Invocation): Promise<number> {
  const { args, options } = invocation;
  const scopes = Array.isArray(options.scope)
    ? options.scope.flatMap((list) => list.toLowerCase().split(/\s*,\s*/))
    : undefined;
  // The server checks the scopes, and lists the ones that it knows.
  const json = { name: args[0], scopes: scopes as KeyScope[] | undefined, agentId: options.agent?.toString() };
  const made = await callRoute(await attach(invocation), 'POST /api/keys', { json });
  say(`Key ${made.id} may: ${made.scopes.join(', ')}. It is shown only this once.`);
  if (options.json) printJson(made);
  else print(made.key);
  return 0;
}

export async function listKeys(invocation: Invocation): Promise<number> {
  const { keys } = await callRoute(await attach(invocation), 'GET /api/keys');
  if (invocation.options.json) printJson({ keys });
  else
    for (const { id, scopes, agentId, name } of keys)
      print([id, scopes.join(), agentId, name].filter(Boolean).join('  '));
  return 0;
}

export async function revokeKey(invocation: Invocation): Promise<number> {
  const [id = ''] = invocation.args;
  await callRoute(await attach(invocation), 'DELETE /api/keys/:keyId', { keyId: id });
  print(`Revoked ${id}.`);
  return 0;
}

export async function rotateKey(invocation: Invocation): Promise<number> {
  const { kid } = await callRoute(await attach(invocation), 'POST /api/signing-keys');
  print(`Receipts are now signed by ${kid}. Older ones still verify.`);
  return 0;
}
