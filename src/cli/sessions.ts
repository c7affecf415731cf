import { z } from 'zod';
import { FileName, parseInput } from '../protocol/fields.ts';
import { ObservationQuery } from '../protocol/observation.ts';
import { SessionStatus } from '../protocol/session.ts';
import { AgentComputer, describeCost, describeEnd, type SessionHandle } from '../sdk/index.ts';
import { parseActionWords } from './action-words.ts';
import { attach, parseServerFlag } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import { readHireRequest } from './hire-request.ts';
import type { Invocation } from './invocation.ts';
import { makeFolder, writeNew } from './out-folder.ts';
import { showSteps } from './progress.ts';
import { describeOutcome, exitCodeAfter } from './run.ts';
import { findOrStartServer } from './shared-server.ts';
import { createStopSignal, formatTable, print, printJson, say } from './terminal.ts';

async function attachToSession(invocation: Invocation): Promise<SessionHandle> {
  return (await attach(invocation)).getSession(invocation.args[0] ?? '');
}

export async function start(invocation: Invocation): Promise<void> {
  const request = await readHireRequest(invocation);
  const computer = new AgentComputer(parseServerFlag(invocation) ?? (await findOrStartServer(invocation)));
  const session = await computer.startSession({ ...request, keepAlive: true });
  say(`Watch: ${session.watchUrl}\nTake over: ${session.controlUrl}`);
  invocation.answer(session, session.id);
}

export async function list(invocation: Invocation): Promise<void> {
  const { status, cursor } = invocation.options;
  const filter = { status: parseInput(SessionStatus.optional(), status), cursor };
  const page = await (await attach(invocation)).listSessions(filter);
  const rows = page.sessions.map((session) => {
    const task = session.task?.replace(/\s+/g, ' ').slice(0, 60) ?? '';
    return [session.id, session.status, session.createdAt, describeCost(session), task];
  });
  if (page.sessions.length === 0) say('There are no sessions.');
  if (page.next) say(`For older ones, add --cursor ${page.next}`);
  invocation.answer(page, formatTable(rows));
}

/** Ctrl+C stops the watching, and not the session. */
export async function watch(invocation: Invocation): Promise<number> {
  const session = await attachToSession(invocation);
  const signal = createStopSignal();
  try {
    if (invocation.switches.json) for await (const event of session.events({ signal })) printJson(event);
    else await showSteps(session, { signal, write: print });
  } catch (error) {
    if (signal.aborted) return EXIT.interrupted;
    throw error;
  }
  const receipt = await session.receipt();
  if (!invocation.switches.json) print(describeOutcome(receipt));
  return exitCodeAfter(receipt);
}

export async function observe(invocation: Invocation): Promise<void> {
  const query = parseInput(ObservationQuery, invocation.options);
  const observation = await (await attachToSession(invocation)).observe(query);
  invocation.answer(observation, observation.text);
}

export async function act(invocation: Invocation): Promise<void> {
  const action = parseActionWords(invocation.args.slice(1));
  const session = await attachToSession(invocation);
  if (action.type === 'ask_human') say(`Take over here: ${await session.controlLink()}`);
  const outcome = await session.do(action);
  invocation.answer(outcome, [outcome.note, outcome.observation.text].filter(Boolean).join('\n'));
}

export async function screenshot(invocation: Invocation): Promise<void> {
  const folder = invocation.options.out ?? '.';
  const bytes = await (await attachToSession(invocation)).screenshot();
  await makeFolder(folder);
  const path = await writeNew(folder, 'screenshot.jpg', bytes);
  invocation.answer({ path }, path);
}

export async function files(invocation: Invocation): Promise<void> {
  const session = await attachToSession(invocation);
  const entries = await session.files();
  const folder = invocation.options.out;
  const lines = entries.map((file) => `${file.size}\t${file.name}${file.private ? '\tprivate' : ''}`);
  if (!folder) return invocation.answer({ files: entries }, lines.join('\n'));
  await makeFolder(folder);
  const saved: string[] = [];
  for (const { name } of entries) saved.push(await writeNew(folder, name, await session.readFile(name)));
  invocation.answer({ files: entries, saved }, saved.join('\n'));
}

export async function stop(invocation: Invocation): Promise<void> {
  const { jws, ...receipt } = await (await attachToSession(invocation)).stop();
  invocation.answer({ receipt, jws }, `${describeEnd(receipt.endReason)}. Cost: ${describeCost(receipt)}.`);
}

/** Prints JSON even without `--json`, because that is what `verify` reads. */
export async function receipt(invocation: Invocation): Promise<void> {
  const { receipt, jws, ...rest } = await (await attachToSession(invocation)).bundle();
  printJson({ receipt, jws, ...(invocation.switches.bundle && rest) });
}

export async function remove(invocation: Invocation): Promise<void> {
  const names = [...new Set(invocation.lists.file)];
  for (const file of names) parseInput(z.object({ '--file': FileName }), { '--file': file });
  const session = await attachToSession(invocation);
  const parts = names.map((name) => ({ name, erase: () => session.deleteFile(name) }));
  if (invocation.switches.recording) parts.push({ name: 'the recording', erase: () => session.deleteRecording() });
  if (parts.length === 0) parts.push({ name: session.id, erase: () => session.delete() });
  const deleted: string[] = [];
  for (const { name, erase } of parts) {
    await erase().catch((error: Error) => {
      // Nothing brings back what has already gone, so the error must name it.
      if (parts.length > 1) error.message += ` Deleted before that: ${deleted.join(', ') || 'nothing'}.`;
      throw error;
    });
    deleted.push(name);
  }
  invocation.answer({ deleted }, `Deleted ${deleted.join(', ')}.`);
}

export async function unpublish(invocation: Invocation): Promise<void> {
  const session = await attachToSession(invocation);
  await session.unpublish();
  invocation.answer({ visibility: 'private' }, `${session.id} is private.`);
}

export async function tokens(invocation: Invocation): Promise<void> {
  const page = await (await attachToSession(invocation)).tokens({ cursor: invocation.options.cursor });
  const rows = page.tokens.map((each) => [
    each.id,
    each.kind,
    each.scopes.join() || 'member',
    each.expiresAt,
    each.name,
  ]);
  if (page.next) say(`For more, add --cursor ${page.next}`);
  invocation.answer(page, formatTable([['ID', 'KIND', 'SCOPES', 'EXPIRES', 'NAME'], ...rows]));
}

export async function revoke(invocation: Invocation): Promise<void> {
  const [, id = ''] = invocation.args;
  await (await attachToSession(invocation)).revokeToken(id);
  invocation.answer({ revoked: id }, `Revoked ${id}.`);
}
