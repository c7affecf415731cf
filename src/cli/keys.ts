import { AgentComputerError } from '../base/errors.ts';
import type { KeyScope } from '../protocol/account.ts';
import { callRoute } from '../sdk/call-route.ts';
import { readNote } from '../server/config/data-folder.ts';
import { attach } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { print, say } from './terminal.ts';

export async function show({ readSettings }: Invocation): Promise<void> {
  const { dataDir } = readSettings();
  const key = await readNote(dataDir, 'owner.key');
  if (!key) throw new AgentComputerError('not_found', `${dataDir} has no key yet: run "agent-computer serve" once.`);
  print(key);
}

export async function signIn(invocation: Invocation): Promise<void> {
  print((await callRoute(await attach(invocation), 'POST /api/sign-in-links')).url);
}

export async function create(invocation: Invocation): Promise<void> {
  const { args, options, lists } = invocation;
  const scopes = lists.scope?.flatMap((names) => names.toLowerCase().split(/\s*,\s*/));
  // The server checks the scopes, and lists the ones that it knows.
  const json = { name: args[0], scopes: scopes as KeyScope[] | undefined, agentId: options.agent };
  const made = await callRoute(await attach(invocation), 'POST /api/keys', { json });
  say(`Key ${made.id} may: ${made.scopes.join(', ')}. It is shown only this once.`);
  invocation.answer(made, made.key);
}

export async function list(invocation: Invocation): Promise<void> {
  const { keys } = await callRoute(await attach(invocation), 'GET /api/keys');
  const lines = keys.map(({ id, scopes, agentId, name }) =>
    [id, scopes.join(), agentId, name].filter(Boolean).join('  '),
  );
  invocation.answer({ keys }, lines.join('\n'));
}

export async function revoke(invocation: Invocation): Promise<void> {
  const [id = ''] = invocation.args;
  await callRoute(await attach(invocation), 'DELETE /api/keys/:keyId', { keyId: id });
  print(`Revoked ${id}.`);
}

export async function rotate(invocation: Invocation): Promise<void> {
  const { kid } = await callRoute(await attach(invocation), 'POST /api/signing-keys');
  print(`Receipts are now signed by ${kid}. Older ones still verify.`);
}
