import { AgentComputerError } from '../base/errors.ts';
import type { Evidence } from '../protocol/evidence.ts';
import type { Receipt } from '../protocol/receipt.ts';
import { summarizeFailure } from '../sdk/failure-words.ts';
import { type AgentComputer, describeCost, describeEnd, type HireInput, verifyReceipt } from '../sdk/index.ts';
import { connect } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import { readHireRequest } from './hire-request.ts';
import type { Invocation } from './invocation.ts';
import { makeFolder, saveSession } from './out-folder.ts';
import { showSteps } from './progress.ts';
import { createStopSignal, print, printJson, say } from './terminal.ts';

export async function run(invocation: Invocation): Promise<number> {
  const request = await readHireRequest(invocation);
  if (!request.task && !request.playbook)
    throw new AgentComputerError('invalid_request', 'Give a task in quotes, or --playbook FILE.');
  const { options, switches, lists } = invocation;
  if (options.each !== undefined) return (await import('./batches.ts')).runEach(invocation, request, options.each);
  if (options.parallel || options.sheet || lists.ignoreColumn || switches.again)
    throw new AgentComputerError(
      'invalid_request',
      '--parallel, --sheet, --ignore-column and --again need --each FILE.',
    );
  return hireAndFollow(invocation, async () => request);
}

export function demo(invocation: Invocation): Promise<number> {
  return hireAndFollow(invocation, async (computer) => {
    const { demo: job } = await computer.serverInfo();
    if (!job) throw new AgentComputerError('not_found', 'This server has no demo shop: start it with --demo-shop on.');
    say(`Task: ${job.task}\nA playbook does it: fixed steps, not AI.`);
    return job;
  });
}

async function hireAndFollow(
  invocation: Invocation,
  requestFor: (computer: AgentComputer) => Promise<HireInput>,
): Promise<number> {
  const { out } = invocation.options;
  // The folder is made before the payment, so that one that cannot be made costs nothing.
  if (out !== undefined) await makeFolder(out);
  const stop = createStopSignal();
  const { computer, close } = await connect(invocation, stop);
  try {
    if (stop.aborted) return EXIT.interrupted;
    const session = await computer.startSession(await requestFor(computer));
    say(`Watch: ${session.watchUrl}`);
    const checkpoints: { jws: string }[] = [];
    await showSteps(session, { checkpoints, signal: stop, tether: true }).catch((error) => {
      if (!stop.aborted) say(`Lost sight of the session, so stopping it: ${error.message}`);
    });
    await session.stop();
    const bundle = { ...(await session.bundle()), checkpoints };
    const receipt = await verifyReceipt(bundle, await computer.jwks());
    const saved = out !== undefined ? await saveSession(out, computer, session, bundle) : [];
    if (invocation.switches.json)
      printJson({ ...(await session.info()), receipt, jws: bundle.jws, verified: true, saved });
    else printOutcome(receipt, saved, await session.evidence(receipt.result?.failure ?? {}));
    if (stop.aborted) return EXIT.interrupted;
    return exitCodeAfter(receipt);
  } finally {
    await close();
  }
}

export function exitCodeAfter({ result: first, results, endReason }: Receipt): number {
  const result = results ? results.at(-1)?.result : first;
  if (result?.status === 'succeeded' || (!result && endReason === 'stopped')) return EXIT.ok;
  if (endReason === 'network_unavailable') return EXIT.busy;
  return endReason === 'budget' || endReason.startsWith('payment_') ? EXIT.money : EXIT.failed;
}

export function describeOutcome(receipt: Receipt): string {
  const { endReason, files, results = [{ instructions: [], result: receipt.result }] } = receipt;
  const isCutShort = receipt.reachedCap !== undefined || endReason === 'network_unavailable';
  const lines = [
    ...results.flatMap(({ instructions, result }) => [
      ...instructions.map(({ text }) => `\nAsked: ${text ?? 'the playbook'}`),
      `${instructions.length > 0 ? '' : '\n'}Result (${result?.status ?? 'none'}): ${result?.summary ?? describeEnd(endReason, receipt.reachedCap)}`,
      result?.failure && summarizeFailure(result.failure),
      JSON.stringify(result?.output, null, 2),
    ]),
    isCutShort && results.at(-1)?.result && `${describeEnd(endReason, receipt.reachedCap)}.`,
    files.length > 0 && `Files: ${files.map((file) => file.name).join(', ')}`,
    `Cost: ${describeCost(receipt)}`,
  ];
  return lines.filter(Boolean).join('\n');
}

function printOutcome(receipt: Receipt, saved: string[], evidence: Evidence | undefined): void {
  print(describeOutcome(receipt));
  if (evidence?.failure.alert) print(`The page said: ${evidence.failure.alert}`);
  if (evidence) print(`For the page as it was: agent-computer sessions failure ${receipt.sessionId}`);
  print(`Receipt: verified, for session ${receipt.sessionId}`);
  print(saved.length > 0 ? `Saved: ${saved.join(', ')}` : 'Add --out DIR to save the receipt and the files.');
}
