import { z } from 'zod';
import { parseInput } from '../protocol/fields.ts';
import { ObservationQuery } from '../protocol/observation.ts';
import { SessionStatus } from '../protocol/session.ts';
import { AgentComputer, describeCost, describeEnd, type SessionHandle } from '../sdk/index.ts';
import { parseActionWords } from './action-words.ts';
import { attach, parseServerFlag } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import { readHireRequest } from './hire-request.ts';
import { makeFolder, writeNew } from './out-folder.ts';
import type { Invocation } from './program.ts';
import { showSteps } from './progress.ts';
import { describeOutcome, exitCodeAfter } from './run.ts';
import { findOrStartServer } from './shared-server.ts';
import { createStopSignal, print, printJson, say } from './terminal.ts';

async function attachToSession(invocation: Invocation): Promise<SessionHandle> {
  return (await attach(invocation)).getSession(invocation.args[0] ?? '');
}

function printAnswer({ options }: Invocation, value: unknown, text: string): number {
  if (options.json) printJson(value);
  else if (text) print(text);
  return EXIT.ok;
}

export async function start(invocation: Invocation): Promise<number> {
  const request = await readHireRequest(invocation);
  const computer = new AgentComputer(parseServerFlag(invocation) ?? (await findOrStartServer(invocation.settings)));
  const session = await computer.startSession({ ...request, keepAlive: true });
  say(`Watch: ${session.watchUrl}\nTake over: ${session.controlUrl}`);
  return printAnswer(invocation, session, session.id);
}

export async function list(invocation: Invocation): Promise<number> {
  const { status, cursor } = invocation.options;
  const filter = { status: parseInput(SessionStatus.optional(), status), cursor: cursor?.toString() };
  const page = await (await attach(invocation)).listSessions(filter);
  const lines = page.sessions.map((session) => {
    const task = session.task?.replace(/\s+/g, ' ').slice(0, 60) ?? '';
    return [session.id, session.status.padEnd(12), session.createdAt, describeCost(session), task].join('  ').trimEnd();
  });
  if (page.sessions.length === 0) say('There are no sessions.');
  if (page.next) say(`For older ones, add --cursor ${page.next}`);
  return printAnswer(invocation, page, lines.join('\n'));
}

/** Ctrl+C stops the watching, and not the session. */
export async function watch(invocation: Invocation): Promise<number> {
  const session = await attachToSession(invocation);
  const signal = createStopSignal();
  try {
    if (invocation.options.json) for await (const event of session.events({ signal })) printJson(event);
    else await showSteps(session, { signal, write: print });
  } catch (error) {
    if (signal.aborted) return EXIT.interrupted;
    throw error;
  }
  const receipt = await session.receipt();
  if (!invocation.options.json) print(describeOutcome(receipt));
  return exitCodeAfter(receipt);
}

export async function observe(invocation: Invocation): Promise<number> {
  const observation = await (await attachToSession(invocation)).observe(
    parseInput(ObservationQuery, invocation.options),
  );
  return printAnswer(invocation, observation, observation.text);
}

export async function act(invocation: Invocation): Promise<number> {
  const action = parseActionWords(invocation.args.slice(1));
  const session = await attachToSession(invocation);
  if (action.type === 'ask_human') say(`Take over here: ${await session.controlLink()}`);
  const outcome = await session.do(action);
  return printAnswer(invocation, outcome, [outcome.note, outcome.observation.text].filter(Boolean).join('\n'));
}

export async function screenshot(invocation: Invocation): Promise<number> {
  const folder = invocation.options.out?.toString() ?? '.';
  const bytes = await (await attachToSession(invocation)).screenshot();
  await makeFolder(folder);
  const path = await writeNew(folder, 'screenshot.jpg', bytes);
  return printAnswer(invocation, { path }, path);
}

export async function files(invocation: Invocation): Promise<number> {
  const session = await attachToSession(invocation);
  const entries = await session.files();
  const folder = invocation.options.out?.toString();
  if (!folder)
    return printAnswer(invocation, { files: entries }, entries.map(({ name, size }) => `${size}\t${name}`).join('\n'));
  await makeFolder(folder);
  const saved: string[] = [];
  for (const { name } of entries) saved.push(await writeNew(folder, name, await session.readFile(name)));
  return printAnswer(invocation, { files: entries, saved }, saved.join('\n'));
}

export async function stop(invocation: Invocation): Promise<number> {
  const { jws, ...receipt } = await (await attachToSession(invocation)).stop();
  return printAnswer(
    invocation,
    { receipt, jws },
    `${describeEnd(receipt.endReason)}. Cost: ${describeCost(receipt)}.`,
  );
}

/** Always JSON: it is what `verify` reads. */
export async function receipt(invocation: Invocation): Promise<number> {
  const session = await attachToSession(invocation);
  const { receipt, jws, ...rest } = await session.bundle();
  printJson({ receipt, jws, ...(invocation.options.bundle && rest) });
  return EXIT.ok;
}

export async function remove(invocation: Invocation): Promise<number> {
  const session = await attachToSession(invocation);
  const { file, recording } = invocation.options;
  const names = parseInput(z.array(z.string()).default([]), file);
  for (const name of names) await session.deleteFile(name);
  if (recording) await session.deleteRecording();
  const parts = [...names, ...(recording ? ['the recording'] : [])];
  if (parts.length === 0) await session.delete();
  const deleted = parts.length > 0 ? parts : [session.id];
  return printAnswer(invocation, { deleted }, `Deleted ${deleted.join(', ')}.`);
}

export async function unpublish(invocation: Invocation): Promise<number> {
  const session = await attachToSession(invocation);
  await session.unpublish();
  return printAnswer(invocation, { visibility: 'private' }, `${session.id} is private.`);
}

export async function tokens(invocation: Invocation): Promise<number> {
  const page = await (await attachToSession(invocation)).tokens({ cursor: invocation.options.cursor?.toString() });
  const lines = page.tokens.map(({ id, kind, scopes, expiresAt, name }) =>
    [id, kind.padEnd(5), (scopes.join(',') || 'member').padEnd(7), `until ${expiresAt}`, name ?? '']
      .join('  ')
      .trimEnd(),
  );
  if (page.next) say(`For more, add --cursor ${page.next}`);
  return printAnswer(invocation, page, lines.join('\n'));
}

export async function revoke(invocation: Invocation): Promise<number> {
  const [, id = ''] = invocation.args;
  await (await attachToSession(invocation)).revokeToken(id);
  return printAnswer(invocation, { revoked: id }, `Revoked ${id}.`);
}
