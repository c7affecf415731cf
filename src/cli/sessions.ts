import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Action } from '../protocol/action.ts';
import { describeReport, describeReports } from '../protocol/action-reports.ts';
import { BatchFailure } from '../protocol/batch.ts';
import { Dollars, FileName, parseInput } from '../protocol/fields.ts';
import { IfExists, PageNumber } from '../protocol/file.ts';
import { ObservationQuery } from '../protocol/observation.ts';
import { describeReply } from '../protocol/reply.ts';
import { Outcome, SessionStatus } from '../protocol/session.ts';
import { AgentComputer, ApiError, describeCost, describeEnd, type SessionHandle } from '../sdk/index.ts';
import { parseActionList } from './action-words.ts';
import { attach, parseServerFlag } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import { readWholeText, savePages } from './file-reading.ts';
import { readHidden } from './hidden-input.ts';
import { readHireRequest } from './hire-request.ts';
import type { Invocation } from './invocation.ts';
import { openFiles } from './local-files.ts';
import { makeFolder, writeNew } from './out-folder.ts';
import { describeWaysToHelp, showSteps } from './progress.ts';
import { describeOutcome, exitCodeAfter } from './run.ts';
import { findOrStartServer, makeWayForFlags, warnOfIgnoredFlags } from './shared-server.ts';
import { createStopSignal, formatTable, print, printJson, say } from './terminal.ts';

const HOLD_CHECK_MS = 3000;

async function attachToSession(invocation: Invocation): Promise<SessionHandle> {
  return (await attach(invocation)).getSession(invocation.args[0] ?? '');
}

export async function start(invocation: Invocation): Promise<void> {
  const request = await readHireRequest(invocation);
  const named = parseServerFlag(invocation);
  if (!named) await makeWayForFlags(invocation);
  const computer = new AgentComputer(named ?? (await findOrStartServer(invocation)));
  const warning = !named && (await warnOfIgnoredFlags(invocation));
  if (warning) say(warning);
  const session = await computer
    .startSession(request.roomId ? request : { ...request, keepAlive: true })
    .catch((error) => {
      if (error?.code !== 'payment_required') throw error;
      const message =
        'This server charges by the minute, and this command does not stay to pay. Set AGENT_COMPUTER_API_KEY to pay ' +
        'from your account, or use "agent-computer run" with AGENT_COMPUTER_WALLET_KEY.';
      throw new AgentComputerError('payment_required', message);
    });
  say(`Watch: ${session.watchUrl}\nTake over: ${session.controlUrl}`);
  invocation.answer(session, session.id);
}

export async function list(invocation: Invocation): Promise<void> {
  const { status, outcome, cursor } = invocation.options;
  const flags = parseInput(z.object({ '--status': SessionStatus.optional(), '--outcome': Outcome.optional() }), {
    '--status': status,
    '--outcome': outcome,
  });
  const filter = { status: flags['--status'], outcome: flags['--outcome'], cursor };
  const page = await (await attach(invocation)).listSessions(filter);
  const rows = page.sessions.map((session) => {
    const task = session.task?.replace(/\s+/g, ' ').slice(0, 60) ?? '';
    return [session.id, session.status, session.outcome ?? '-', session.createdAt, describeCost(session), task];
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

/** An action waits for a computer that is held, which may take minutes, so the command says why. */
function explainHold(session: SessionHandle): void {
  const timer = setInterval(async () => {
    const { heldBecause } = (await session.info().catch(ignoreError('asking whether a computer is held'))) ?? {};
    if (!heldBecause) return;
    clearInterval(timer);
    say(`The computer is held, unbilled, for at most five minutes. ${heldBecause}`);
  }, HOLD_CHECK_MS).unref();
}

export async function act(invocation: Invocation): Promise<void> {
  const words = invocation.args.slice(1);
  const actions = parseActionList(words);
  const session = await attachToSession(invocation);
  explainHold(session);
  const [action] = actions;
  if (!action || actions.length > 1 || words[0]?.trimStart().startsWith('['))
    return actAll(invocation, session, actions);
  if (action.type === 'ask_human') say(describeWaysToHelp(session.id, await session.controlLink()));
  const outcome = await session.do(action);
  invocation.answer(outcome, [describeReport(outcome), outcome.observation.text].filter(Boolean).join('\n'));
}

async function actAll(invocation: Invocation, session: SessionHandle, actions: Action[]): Promise<void> {
  const describe = ({ done, observation }: Omit<BatchFailure, 'index'>): string =>
    [describeReports(done), observation?.text].filter(Boolean).join('\n');
  const outcome = await session.doAll(actions).catch((error: unknown) => {
    const failure = error instanceof ApiError && BatchFailure.safeParse(error.detail).data;
    if (failure && !invocation.switches.json) print(describe(failure));
    throw error;
  });
  invocation.answer(outcome, describe(outcome));
}

export async function reply(invocation: Invocation): Promise<void> {
  const text = invocation.args.slice(1).join(' ') || undefined;
  const session = await attachToSession(invocation);
  // Words are logged and shown to the model, so a code among them would be no secret.
  if (invocation.switches.code && text)
    throw new AgentComputerError('invalid_request', 'With --code, give no words: the code is typed or piped in.');
  const secret = invocation.switches.code ? await readHidden('the code') : undefined;
  const delivered = await session.reply({ text, secret });
  invocation.answer(delivered, describeReply(delivered));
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

export async function read(invocation: Invocation): Promise<void> {
  const [, name = ''] = invocation.args;
  const { out } = invocation.options;
  const { '--page': page } = parseInput(z.object({ '--page': PageNumber.optional() }), {
    '--page': invocation.options.page,
  });
  const session = await attachToSession(invocation);
  if (page !== undefined) {
    const [path = ''] = await savePages(session, name, [page], out ?? '.');
    return invocation.answer({ path }, path);
  }
  const reading = await readWholeText(session, name);
  const { text, note, scannedPages = [] } = reading;
  const saved = out === undefined ? [] : await savePages(session, name, scannedPages, out);
  if (note) say(note);
  if (saved.length > 0) say(`Saved: ${saved.join(', ')}`);
  else if (scannedPages.length > 0) say('Add --out DIR to save pictures of the scanned pages.');
  invocation.answer({ ...reading, saved }, text);
}

export async function put(invocation: Invocation): Promise<void> {
  const flags = parseInput(z.object({ '--if-exists': IfExists.optional() }), {
    '--if-exists': invocation.options.ifExists,
  });
  const given = await openFiles(invocation.args.slice(1));
  const saved = await (await attachToSession(invocation)).writeFiles(given, { ifExists: flags['--if-exists'] });
  invocation.answer({ files: saved }, saved.map(({ size, name }) => `${size}\t${name}`).join('\n'));
}

/** Takes a room's id as well as a session's. */
export async function cap(invocation: Invocation): Promise<void> {
  const [id = '', typed = ''] = invocation.args;
  const given = typed.trim().toLowerCase() === 'none' ? null : typed.trim().replace(/^\$/, '');
  const { usd } = parseInput(z.object({ usd: Dollars.nullable() }), { usd: given });
  const computer = await attach(invocation);
  const { maxSpendUsd } = await (id.startsWith('rom_') ? computer.getRoom(id) : computer.getSession(id)).setCap(usd);
  invocation.answer(
    { maxSpendUsd },
    maxSpendUsd === null ? `${id} has no cap.` : `The cap of ${id} is now $${maxSpendUsd}.`,
  );
}

export async function stop(invocation: Invocation): Promise<void> {
  const { jws, ...receipt } = await (await attachToSession(invocation)).stop();
  invocation.answer(
    { receipt, jws },
    `${describeEnd(receipt.endReason, receipt.reachedCap)}. Cost: ${describeCost(receipt)}.`,
  );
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

export { showFailures } from './failure.ts';
