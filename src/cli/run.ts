import { mkdir } from 'node:fs/promises';
import { AgentComputerError } from '../protocol/errors.ts';
import {
  type AgentComputer,
  describeCost,
  describeEnd,
  describeEvent,
  type HireInput,
  type Receipt,
  type SessionHandle,
  verifyReceipt,
} from '../sdk/index.ts';
import { isStep } from '../sdk/wording.ts';
import { connect } from './connect.ts';
import { hireRequestOf } from './hire-request.ts';
import { saveSession } from './out-folder.ts';
import type { Invocation } from './program.ts';
import { print, printJson, say, stopSignal } from './terminal.ts';

export async function run(invocation: Invocation): Promise<number> {
  const request = await hireRequestOf(invocation);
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
  const { out, json } = invocation.options;
  // Before paying, so that a folder that cannot be made costs nothing.
  if (typeof out === 'string') await mkdir(out, { recursive: true });
  const stop = stopSignal();
  const { computer, close } = await connect(invocation);
  try {
    if (stop.aborted) return 130;
    const session = await computer.startSession(await requestFor(computer));
    say(`Watch: ${session.watchUrl}`);
    const checkpoints: Checkpoints = [];
    await showSteps(session, checkpoints, stop).catch((error) => {
      if (!stop.aborted) say(`Lost sight of the session, so stopping it: ${error.message}`);
    });
    await session.stop();
    const bundle = { ...(await session.bundle()), checkpoints };
    const receipt = await verifyReceipt(bundle, await computer.jwks());
    const saved = typeof out === 'string' ? await saveSession(out, computer, session, bundle) : [];
    if (json) printJson({ ...(await session.info()), receipt, jws: bundle.jws, verified: true, saved });
    else printOutcome(receipt, saved);
    if (stop.aborted) return 130;
    return receipt.result?.status === 'succeeded' ? 0 : 1;
  } finally {
    await close();
  }
}

type Checkpoints = { jws: string }[];

async function showSteps(session: SessionHandle, checkpoints: Checkpoints, signal: AbortSignal): Promise<void> {
  for await (const message of session.stream({ frames: false, signal })) {
    if (message.event === 'checkpoint') checkpoints.push({ jws: message.data.jws });
    if (message.event !== 'event') continue;
    const event = message.data;
    if (isStep(event)) say(`  ${describeEvent(event)}`);
    if (event.kind === 'control' && event.needsHuman && event.holder?.kind !== 'person') {
      say(`  Take over here: ${await session.controlLink()}`);
    }
  }
}

function printOutcome(receipt: Receipt, saved: string[]): void {
  const { result, endReason, files, sessionId } = receipt;
  print(`\nResult (${result?.status ?? 'none'}): ${result?.summary ?? describeEnd(endReason)}`);
  if (result?.output !== undefined) print(JSON.stringify(result.output, null, 2));
  if (files.length > 0) print(`Files: ${files.map((file) => file.name).join(', ')}`);
  print(`Cost: ${describeCost(receipt)}`);
  print(`Receipt: verified, for session ${sessionId}`);
  print(saved.length > 0 ? `Saved: ${saved.join(', ')}` : 'Add --out DIR to save the receipt and the files.');
}
