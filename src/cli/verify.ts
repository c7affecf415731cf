import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import type { Audit } from '../ops/chain-audit.ts';
import { Anchor } from '../protocol/session.ts';
import {
  describeCost,
  describeEnd,
  describeEvent,
  type Receipt,
  VerificationError,
  verifyReceipt,
} from '../sdk/index.ts';
import { type Verifiable, verifyRecordingHash } from '../verify/receipt.ts';
import type { Invocation } from './program.ts';
import { print, printJson, say } from './terminal.ts';
import { badFile, readUserJson, unreadableFile } from './user-file.ts';

const MAX_BUNDLE_MB = 256;

const Jwks = z.object({ keys: z.array(z.looseObject({})) });
const Checkpoints = z.array(z.object({ jws: z.string() }));
const Beside = z.object({ anchors: z.array(Anchor).default([]), checkpoints: Checkpoints.default([]) });

async function readAs<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  shape: string,
): Promise<z.output<Schema>> {
  const parsed = schema.safeParse(await readUserJson(path, MAX_BUNDLE_MB));
  if (parsed.success) return parsed.data;
  throw badFile(path, `it must look like ${shape}`);
}

export async function verify({ args: [path = ''], options }: Invocation): Promise<number> {
  const { jwks: jwksPath, checkpoints: keptPath, recording, rpc, json } = options;
  if (typeof jwksPath !== 'string') {
    const message =
      "Give the operator's public keys with --jwks FILE. Their server has them at /.well-known/jwks.json.";
    throw new AgentComputerError('invalid_request', message);
  }
  const jwks = await readAs(jwksPath, Jwks, '{"keys": [...]}');
  const kept = typeof keptPath === 'string' ? await readAs(keptPath, Checkpoints, '[{"jws": "..."}]') : [];
  const file = await readAs(path, z.looseObject({}), '{"receipt": {...}, "jws": "..."}');
  const { anchors, checkpoints } = await readAs(path, Beside, 'a bundle, with lists of anchors and checkpoints');
  const signed = { ...file, checkpoints: [...checkpoints, ...kept] } as Verifiable;
  try {
    const receipt = await verifyReceipt(signed, jwks);
    if (typeof recording === 'string') await verifyRecordingFile(receipt, recording);
    const onChain = Array.isArray(rpc)
      ? await (await import('../ops/chain-audit.ts')).auditOnChain(receipt, anchors, rpc)
      : undefined;
    if (json) printJson({ valid: true, receipt, onChain });
    else print(describeFindings(receipt, signed, onChain, recording !== undefined).join('\n'));
    return 0;
  } catch (error) {
    if (!(error instanceof VerificationError)) throw error;
    if (json) printJson({ valid: false, message: error.message });
    else say(`Not valid. ${error.message}`);
    return 1;
  }
}

/** Streamed, since a recording may be larger than memory allows. */
async function verifyRecordingFile(receipt: Receipt, path: string): Promise<void> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash).catch((error) => Promise.reject(unreadableFile(path, error)));
  verifyRecordingHash(receipt, hash.digest('hex'));
}

function describeFindings(
  receipt: Receipt,
  { events, proof, checkpoints = [] }: Verifiable,
  audit: Audit | undefined,
  hasRecording: boolean,
): string[] {
  const lines = [
    `Valid: ${receipt.issuer} signed this receipt for session ${receipt.sessionId}.`,
    `Ended ${receipt.endedAt}: ${describeEnd(receipt.endReason)}.`,
    `Cost: ${describeCost(receipt)}.`,
  ];
  if (events) lines.push(`Log: all ${events.length} events match, as do ${checkpoints.length} checkpoints.`);
  if (proof) lines.push(`Event ${proof.event.seq} is in the log: ${describeEvent(proof.event)}`);
  if (hasRecording) lines.push('Recording: the file is the one that the receipt names.');
  if (audit) lines.push(`On chain: found ${audit.payments} payments and ${audit.anchors} anchors.`, ...audit.unchecked);
  else if (receipt.payments.length > 0) lines.push('Its payments were not looked up: add --rpc URL for that.');
  if (receipt.creditUsed !== '0')
    lines.push('Part of the cost was credit from earlier payments, which it does not list.');
  return [...lines, 'It proves what the operator recorded, not that the task was done well.'];
}
