import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { AgentComputerError, messageOf } from '../base/errors.ts';
import type { Audit } from '../ops/chain-audit.ts';
import type { Receipt } from '../protocol/receipt.ts';
import { Anchor } from '../protocol/session.ts';
import { describeCost, describeEnd, describeEvent, VerificationError, verifyReceipt } from '../sdk/index.ts';
import { type Verifiable, verifyRecordingHash } from '../verify/receipt.ts';
import { EXIT } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';
import { printJson, say } from './terminal.ts';
import { badFile, readUserText, unreadableFile } from './user-file.ts';

const MAX_BUNDLE_MB = 256;

const Jwks = z.object({ keys: z.array(z.looseObject({})) });
const Checkpoints = z.array(z.object({ jws: z.string() }));
const Signed = z.looseObject({ anchors: z.array(Anchor).optional(), checkpoints: Checkpoints.default([]) });

async function readJson<Value>(path: string, schema: z.ZodType<Value>, shape: string): Promise<Value> {
  const text = await readUserText(path, { maxMb: MAX_BUNDLE_MB });
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    if (error instanceof z.ZodError) throw badFile(path, `it must look like ${shape}`);
    // Node's message can quote the file, which may hold a secret.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && text.slice(0, Number(position)).split('\n').length;
    throw badFile(path, `it is not valid JSON${line ? ` (line ${line})` : ''}`);
  }
}

export async function verify({ args: [path = ''], options, switches, lists, answer }: Invocation): Promise<number> {
  const { jwks: jwksPath, checkpoints: keptPath, recording } = options;
  if (jwksPath === undefined) {
    const message =
      "Give the operator's public keys with --jwks FILE. Their server has them at /.well-known/jwks.json.";
    throw new AgentComputerError('invalid_request', message);
  }
  const jwks = await readJson(jwksPath, Jwks, '{"keys": [...]}');
  const kept = keptPath === undefined ? [] : await readJson(keptPath, Checkpoints, '[{"jws": "..."}]');
  const file = await readJson(path, Signed, '{"receipt": {...}, "jws": "..."}, or a bundle');
  const fields: object = { ...file, checkpoints: [...file.checkpoints, ...kept] };
  // `verifyReceipt` checks the other fields.
  const signed = fields as Verifiable;
  try {
    const receipt = await verifyReceipt(signed, jwks);
    if (recording !== undefined) await verifyRecordingFile(receipt, recording);
    const onChain =
      lists.rpc && (await (await import('../ops/chain-audit.ts')).auditOnChain(receipt, file.anchors ?? [], lists.rpc));
    const findings = describeFindings(receipt, signed, onChain, recording !== undefined);
    answer({ valid: true, receipt, onChain }, findings.join('\n'));
    return EXIT.ok;
  } catch (error) {
    if (!(error instanceof VerificationError)) throw error;
    if (switches.json) printJson({ valid: false, message: error.message });
    else say(`Not valid. ${error.message}`);
    return EXIT.failed;
  }
}

/** The file is streamed, because a recording may be larger than memory allows. */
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
    `Ended ${receipt.endedAt}: ${describeEnd(receipt.endReason, receipt.reachedCap)}.`,
    `Cost: ${describeCost(receipt)}.`,
  ];
  const { signedRequests: signed } = receipt;
  if (signed) lines.push(`Requests: signed as ${receipt.agent.name}, with key ${signed.keyId} at ${signed.directory}`);
  if (events) lines.push(`Log: all ${events.length} events match, as do ${checkpoints.length} checkpoints.`);
  if (proof) lines.push(`Event ${proof.event.seq} is in the log: ${describeEvent(proof.event)}`);
  if (hasRecording) lines.push('Recording: the file is the one that the receipt names.');
  if (audit) lines.push(`On chain: found ${audit.payments} payments and ${audit.anchors} anchors.`, ...audit.unchecked);
  else if (receipt.payments.length > 0) lines.push('Its payments were not looked up: add --rpc URL for that.');
  if (receipt.creditUsed !== '0')
    lines.push('Part of the cost was credit from earlier payments, which it does not list.');
  return [...lines, 'It proves what the operator recorded, not that the task was done well.'];
}
