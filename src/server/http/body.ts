import type { Context } from 'hono';
import { AgentComputerError, hasCode, invalidField, messageOf } from '../../base/errors.ts';
import { boundedBytes, boundedChunks } from '../../guard/bounded-bytes.ts';
import { isDeeperThan } from '../../guard/json-depth.ts';
import { MAX_GIVEN_BASE64_CHARS, MAX_GIVEN_BYTES, MAX_GIVEN_FILES } from '../../protocol/given-file.ts';

export const MAX_BODY_BYTES = 1024 * 1024;
const MAX_DEPTH = 64;
/** Some encoders write a backslash before each slash. */
const BASE64_FIELD = /"base64"\s{0,9}:\s{0,9}"([A-Za-z0-9+/=\\]*)"/g;

/** Yields the request's bytes as they arrive. */
export function limitedBody(c: Context, maxBytes: number): AsyncIterable<Uint8Array> {
  return boundedChunks(requireBody(c, maxBytes), maxBytes, () => tooLarge(maxBytes));
}

/** Reads the body whatever the Content-Type says, because a body that is silently ignored would hire the wrong thing. */
export async function readText(c: Context, maxBytes: number): Promise<string> {
  const bytes = await boundedBytes(requireBody(c, maxBytes), maxBytes, () => tooLarge(maxBytes));
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw invalidField('body', 'is not UTF-8 text');
  }
}

/** Only the files may pass the usual limit. They are plain strings, which cost little to parse however long they are. */
export async function readTextWithFiles(c: Context, maxBytes: number): Promise<string> {
  const limits = `${maxBytes / 2 ** 20} MB, and ${MAX_GIVEN_BYTES / 2 ** 20} MB of files in base64`;
  const refusal = () => new AgentComputerError('too_large', `This request's body may be at most ${limits}.`);
  const text = await readText(c, maxBytes + MAX_GIVEN_BASE64_CHARS).catch((error: unknown) => {
    throw hasCode(error, 'too_large') ? refusal() : error;
  });
  let otherBytes = Buffer.byteLength(text);
  let files = 0;
  for (const [, content = ''] of text.matchAll(BASE64_FIELD)) {
    otherBytes -= content.length;
    if (++files > MAX_GIVEN_FILES) break;
  }
  if (otherBytes > maxBytes) throw refusal();
  return text;
}

export function parseJsonBody(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || '{}');
  } catch (error) {
    // Node's message can quote the body, which may hold a secret.
    throw invalidField('body', `is not valid JSON${/ at position \d+/.exec(messageOf(error))?.[0] ?? ''}`);
  }
  if (isDeeperThan(value, MAX_DEPTH)) throw invalidField('body', `is nested more than ${MAX_DEPTH} levels deep`);
  return value;
}

/** A declared length over the limit is refused before any is read. */
function requireBody(c: Context, maxBytes: number): AsyncIterable<Uint8Array> | null {
  if (Number(c.req.header('content-length')) > maxBytes) throw tooLarge(maxBytes);
  return c.req.raw.body;
}

function tooLarge(maxBytes: number): AgentComputerError {
  return new AgentComputerError('too_large', `This request's body may be at most ${maxBytes / 2 ** 20} MB.`);
}
