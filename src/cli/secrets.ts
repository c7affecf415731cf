import { createInterface } from 'node:readline/promises';
import { text } from 'node:stream/consumers';
import { AgentComputerError } from '../base/errors.ts';
import { callRoute } from '../sdk/call-route.ts';
import { attach } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { print, say } from './terminal.ts';

/** The value is never an argument, which other users and the shell's history would see. */
async function readValue(name: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, '');
  say(`Type the value of ${name}, which is not shown, and press Enter.`);
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  reader.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  return reader.question('').finally(() => reader.close());
}

export async function set(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  const domains = invocation.lists.domain;
  if (!domains)
    throw new AgentComputerError('invalid_request', 'Add --domain example.com, to say where it may be typed.');
  const computer = await attach(invocation);
  const value = await readValue(name);
  const json = { ...(invocation.switches.totp ? { totp: value } : { value }), domains };
  await callRoute(computer, 'PUT /api/secrets/:name', { name, json });
  print(`Stored ${name}, for ${domains.join(', ')}.`);
}

export async function list(invocation: Invocation): Promise<void> {
  const { secrets } = await callRoute(await attach(invocation), 'GET /api/secrets');
  const lines = secrets.map(({ name, kind, domains, updatedAt }) => [name, kind, domains.join(), updatedAt].join('  '));
  invocation.answer({ secrets }, lines.join('\n'));
}

export async function remove(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  await callRoute(await attach(invocation), 'DELETE /api/secrets/:name', { name });
  print(`Deleted ${name}.`);
}
