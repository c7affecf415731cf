import type { Context } from 'hono';
import { AgentComputerError, messageOf } from '../../protocol/errors.ts';

export const MAX_BODY_BYTES = 1024 * 1024;
const MAX_DEPTH = 64;

/** The request's bytes as they arrive. A declared length over the limit is refused before any is read. */
export function limitedBody(c: Context, maxBytes: number): AsyncIterable<Uint8Array> {
  const tooLarge = (): AgentComputerError =>
    new AgentComputerError('too_large', `This request's body may be at most ${maxBytes / 2 ** 20} MB.`);
  if (Number(c.req.header('content-length')) > maxBytes) throw tooLarge();
  return (async function* () {
    let size = 0;
    for await (const chunk of c.req.raw.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge();
      yield chunk;
    }
  })();
}

/** Whatever the Content-Type says, because a body that is silently ignored would hire the wrong thing. */
export async function readText(c: Context, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of limitedBody(c, maxBytes)) chunks.push(chunk);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw invalidBody('is not UTF-8 text');
  }
}

export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || '{}');
  } catch (error) {
    // Node's message can quote the body, which may hold a secret.
    throw invalidBody(`is not valid JSON${/ at position \d+/.exec(messageOf(error))?.[0] ?? ''}`);
  }
  if (isDeeperThan(value, MAX_DEPTH)) throw invalidBody(`is nested more than ${MAX_DEPTH} levels deep`);
  return value;
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(child, levels - 1));
}

function invalidBody(problem: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `body: ${problem}`, { detail: { field: 'body' } });
}
