import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import { Secret, SecretName } from '../protocol/computer-settings.ts';
import { parseInput } from '../protocol/fields.ts';
import { callRoute } from '../sdk/call-route.ts';
import { withServer } from './connect.ts';
import { readHidden } from './hidden-input.ts';
import type { Invocation } from './invocation.ts';
import { formatTable, print } from './terminal.ts';

export async function set(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  const domains = invocation.lists.domain;
  if (!domains)
    throw new AgentComputerError('invalid_request', 'Add --domain example.com, to say where it may be typed.');
  // These are checked first, so that nobody types a password in vain.
  parseInput(z.object({ name: SecretName, '--domain': Secret.shape.domains }), { name, '--domain': domains });
  const value = await readHidden(`the value of ${name}`);
  const json = { ...(invocation.switches.totp ? { totp: value } : { value }), domains };
  await withServer(invocation, (computer) => callRoute(computer, 'PUT /api/secrets/:name', { name, json }));
  print(`Stored ${name}, for ${domains.join(', ')}.`);
}

export async function list(invocation: Invocation): Promise<void> {
  const { secrets } = await withServer(invocation, (computer) => callRoute(computer, 'GET /api/secrets'));
  const rows = secrets.map(({ name, kind, domains, updatedAt }) => [name, kind, domains.join(), updatedAt]);
  invocation.answer({ secrets }, rows.length > 0 ? formatTable([['NAME', 'KIND', 'DOMAINS', 'UPDATED'], ...rows]) : '');
}

export async function remove(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  await withServer(invocation, (computer) => callRoute(computer, 'DELETE /api/secrets/:name', { name }));
  print(`Deleted ${name}.`);
}
