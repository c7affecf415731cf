import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { MAX_GIVEN_BYTES } from '../protocol/given-file.ts';
import { callRoute } from '../sdk/call-route.ts';
import type { AgentComputer, BatchHandle, HireInput, NewFile } from '../sdk/index.ts';
import { describeBatchCost, describeCounts, showProgress } from './batch-progress.ts';
import { reportBatch } from './batch-report.ts';
import { connect, withServer } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';
import { openFiles } from './local-files.ts';
import { makeFolder } from './out-folder.ts';
import { readSecretsFile } from './secrets-file.ts';
import { createStopSignal, formatTable, print, say } from './terminal.ts';
import { badFile, readUserText } from './user-file.ts';

const refusal = (message: string): AgentComputerError => new AgentComputerError('invalid_request', message);

/** `run --each`. The same command finds its batch again, so that running it twice enters no row twice. */
export async function runEach(invocation: Invocation, hire: HireInput, path: string): Promise<number> {
  const { options, lists, switches } = invocation;
  if (process.env.AGENT_COMPUTER_WALLET_KEY?.trim()) {
    throw refusal(
      "A batch goes on without this command, so it pays from the account's wallet. Unset AGENT_COMPUTER_WALLET_KEY.",
    );
  }
  const rows = { ...(await openRows(path)), sheet: options.sheet };
  const parallel = options.parallel === undefined ? undefined : toNumber('--parallel', options.parallel);
  const job = hire as Omit<Parameters<AgentComputer['startBatch']>[0], 'rows'>;
  return follow(invocation, async (computer) => {
    const request = { ...job, rows, parallel, ignoreColumns: lists.ignoreColumn, reuse: !switches.again };
    const handle = await computer.startBatch(request);
    if (!handle.isNew)
      say('This job was already started with these rows, so none is entered twice. To run them all anew, add --again.');
    return handle;
  });
}

export async function resume(invocation: Invocation): Promise<number> {
  const changes = await readChanges(invocation);
  return follow(invocation, async (computer) => {
    const handle = computer.getBatch(idOf(invocation));
    await handle.resume(changes);
    return handle;
  });
}

export async function retry(invocation: Invocation): Promise<number> {
  const rows = invocation.lists.row?.flatMap((list) => list.split(',')).map((text) => toNumber('--row', text));
  const request = { ...(await readChanges(invocation)), rows, unknown: invocation.switches.unknown };
  return follow(invocation, async (computer) => {
    const handle = computer.getBatch(idOf(invocation));
    await handle.retry(request);
    return handle;
  });
}

export async function list(invocation: Invocation): Promise<void> {
  const query = { cursor: invocation.options.cursor };
  const page = await withServer(invocation, (computer) => callRoute(computer, 'GET /api/batches', { query }));
  const rows = page.batches.map((batch) => [
    batch.id,
    batch.status,
    batch.outcome,
    describeCounts(batch),
    describeBatchCost(batch),
    batch.createdAt,
    batch.name,
  ]);
  const head = ['ID', 'STATUS', 'OUTCOME', 'ROWS', 'COST', 'STARTED', 'NAME'];
  invocation.answer(page, rows.length > 0 ? formatTable([head, ...rows]) : '');
  if (page.next) say(`There are more: add --cursor ${page.next}`);
}

export function results(invocation: Invocation): Promise<number> {
  return withServer(invocation, async (computer) => {
    const handle = computer.getBatch(idOf(invocation));
    return reportBatch(invocation, computer, handle, await handle.info());
  });
}

export async function stop(invocation: Invocation): Promise<void> {
  const batch = await withServer(invocation, async (computer) => {
    const handle = computer.getBatch(idOf(invocation));
    await handle.stop();
    return handle.wait();
  });
  invocation.answer(batch, `It is ${batch.status}: ${describeCounts(batch)}.`);
}

export async function remove(invocation: Invocation): Promise<void> {
  const id = idOf(invocation);
  await withServer(invocation, (computer) => callRoute(computer, 'DELETE /api/batches/:id', { id }));
  print(`Deleted ${id}, with its sessions.`);
}

/** Shows a batch to its end. Ctrl+C stops it between two rows. */
async function follow(invocation: Invocation, begin: (computer: AgentComputer) => Promise<BatchHandle>) {
  // The folder is made before the payment, so that one that cannot be made costs nothing.
  if (invocation.options.out !== undefined) await makeFolder(invocation.options.out);
  const stopSignal = createStopSignal();
  const { computer, close } = await connect(invocation, stopSignal);
  try {
    if (stopSignal.aborted) return EXIT.interrupted;
    const handle = await begin(computer);
    say(`Batch: ${computer.connection.url}/batches/${handle.id}`);
    const askToStop = (): void => {
      say('Stopping. A row that has submitted is finished first.');
      handle.stop().catch(ignoreError('stopping a batch'));
    };
    if (stopSignal.aborted) askToStop();
    else stopSignal.addEventListener('abort', askToStop);
    const batch = await showProgress(computer, handle).catch((error: unknown) => {
      say(
        `Lost sight of the batch, which goes on when its server does. To follow it: agent-computer batches resume ${handle.id}`,
      );
      throw error;
    });
    const code = await reportBatch(invocation, computer, handle, batch);
    return stopSignal.aborted ? EXIT.interrupted : code;
  } finally {
    await close();
  }
}

async function openRows(path: string): Promise<NewFile> {
  const [file] = await openFiles([path]);
  if (file && file.content.size <= MAX_GIVEN_BYTES) return file;
  throw badFile(path, `it is larger than ${MAX_GIVEN_BYTES / 2 ** 20} MB`);
}

async function readChanges({ options: { playbook, maxSpend, maxPrice, maxPriceThree, secretsFile } }: Invocation) {
  return {
    playbook: playbook && (await readUserText(playbook)),
    maxSpendUsd: maxSpend?.replace(/^\$/, ''),
    maxPriceUsd: maxPrice?.replace(/^\$/, ''),
    maxPriceThree,
    secrets: secretsFile ? await readSecretsFile(secretsFile) : undefined,
  };
}

function toNumber(flag: string, text: string): number {
  if (/^\s*\d+\s*$/.test(text)) return Number(text);
  throw refusal(`${flag} must be a whole number, not "${text}".`);
}

const idOf = ({ args: [id = ''] }: Invocation): string => id;
