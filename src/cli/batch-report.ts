import { join } from 'node:path';
import { clip, counted, squeeze } from '../base/text.ts';
import { type AgentComputer, ApiError, type BatchHandle, type RowBatch, verifyReceipt } from '../sdk/index.ts';
import { describeBatchCost, describeCounts } from './batch-progress.ts';
import { EXIT, exitCodeOf } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';
import { makeFolder, saveSession, writeNew } from './out-folder.ts';
import { print, printJson, say } from './terminal.ts';

const MAX_ROWS_TOLD = 20;

/** Gives the results to stdout or `--out`, says what is left to do, and returns the exit code. */
export async function reportBatch(
  { options: { out }, switches }: Invocation,
  computer: AgentComputer,
  handle: BatchHandle,
  batch: RowBatch,
): Promise<number> {
  const rows = await handle.rows();
  const saved = out === undefined ? [] : await saveBatch(out, computer, handle, batch);
  if (switches.json) printJson({ ...batch, rows, saved });
  else if (out === undefined) await printResults(handle);
  const troubled = rows.filter(({ state }) => state === 'failed' || state === 'unknown');
  for (const { row, state, summary } of troubled.slice(0, MAX_ROWS_TOLD))
    say(`Row ${row} ${state === 'unknown' ? 'is unknown' : 'failed'}: ${clip(squeeze(summary ?? ''), 400)}`);
  if (troubled.length > MAX_ROWS_TOLD) say(`The results name ${troubled.length - MAX_ROWS_TOLD} more.`);
  say(`${counted(batch.total, 'row')}: ${describeCounts(batch)}. Cost: ${describeBatchCost(batch)}.`);
  for (const line of listNextSteps(batch)) say(line);
  if (saved.length > 0 && !switches.json) print(`Saved: ${saved.join(', ')}`);
  if (batch.outcome === 'succeeded' || !batch.endedAt) return EXIT.ok;
  const { code } = batch.stopReason ?? {};
  return code === 'budget' || exitCodeOf(Object.assign(new Error(), { code })) === EXIT.money
    ? EXIT.money
    : EXIT.failed;
}

function listNextSteps({ id, counts, stopReason, endedAt }: RowBatch): string[] {
  if (!endedAt) return [];
  const command = (verb: string): string => `agent-computer batches ${verb} ${id}`;
  return [
    stopReason && `It stopped early. ${stopReason.message}\nTo go on: ${command('resume')}`,
    counts.failed > 0 && `To run the failed rows again: ${command('retry')}`,
    counts.unknown > 0 &&
      `An unknown row may have been entered, so look for it first. To repeat one: ${command('retry')} --unknown --row N`,
  ].filter((line) => typeof line === 'string');
}

/** A file or a pipe gets the exact bytes. A terminal gets no control character from a cell. */
async function printResults(handle: BatchHandle): Promise<void> {
  const bytes = await handle.results();
  if (process.stdout.isTTY) print(new TextDecoder().decode(bytes).replaceAll('\r\n', '\n').trimEnd());
  else process.stdout.write(bytes);
}

/** Each computer's receipt, recording and files go into a folder that is named after its session. */
async function saveBatch(folder: string, computer: AgentComputer, handle: BatchHandle, batch: RowBatch) {
  await makeFolder(folder);
  const saved = [await writeNew(folder, 'results.csv', await handle.results())];
  for (const id of batch.endedAt ? batch.sessionIds : []) {
    const session = computer.getSession(id);
    try {
      const bundle = await session.bundle();
      await verifyReceipt(bundle, await computer.jwks());
      await makeFolder(join(folder, id));
      await saveSession(join(folder, id), computer, session, bundle);
      saved.push(join(folder, id));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      say(`Could not save session ${id}. ${error.message}`);
    }
  }
  return saved;
}
