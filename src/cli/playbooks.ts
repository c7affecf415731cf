import { callRoute } from '../sdk/call-route.ts';
import { withServer } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { formatTable, print, say } from './terminal.ts';
import { readUserText } from './user-file.ts';

/** A file must get the playbook's exact text. Only a terminal needs to be kept from its control characters. */
function printSource(source: string): void {
  if (process.stdout.isTTY) print(source.trimEnd());
  else process.stdout.write(source);
}

export async function exportSession(invocation: Invocation): Promise<void> {
  const [id = ''] = invocation.args;
  const name = invocation.options.saveAs;
  await withServer(invocation, async (computer) => {
    const source = await computer.getSession(id).playbook();
    if (name !== undefined) {
      await callRoute(computer, 'PUT /api/playbooks/:name', { name, json: { source, replace: false } });
      say(`Saved as ${name}.`);
    }
    printSource(source);
  });
}

export async function save(invocation: Invocation): Promise<void> {
  const [name = '', path = ''] = invocation.args;
  const json = { source: await readUserText(path) };
  await withServer(invocation, (computer) => callRoute(computer, 'PUT /api/playbooks/:name', { name, json }));
  print(`Saved ${name}.`);
}

export async function list(invocation: Invocation): Promise<void> {
  const { playbooks } = await withServer(invocation, (computer) => callRoute(computer, 'GET /api/playbooks'));
  const rows = playbooks.map((each) => [
    each.name,
    String(each.steps),
    Object.keys(each.params).join(),
    each.updatedAt,
  ]);
  if (rows.length === 0) say('There are no saved playbooks.');
  invocation.answer({ playbooks }, rows.length > 0 ? formatTable([['NAME', 'STEPS', 'PARAMS', 'SAVED'], ...rows]) : '');
}

export async function show(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  const saved = await withServer(invocation, (computer) => callRoute(computer, 'GET /api/playbooks/:name', { name }));
  printSource(saved.source);
}

export async function remove(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  await withServer(invocation, (computer) => callRoute(computer, 'DELETE /api/playbooks/:name', { name }));
  print(`Deleted ${name}.`);
}
