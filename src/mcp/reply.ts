import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../base/errors.ts';
import { isRecord } from '../base/json.ts';
import { DATA_KEY } from '../protocol/live-view.ts';
import { PaymentRequiredError } from '../sdk/index.ts';

type Block = CallToolResult['content'][number];

/** What a tool answers. A model reads `text` and `blocks`, and a program reads `data`. */
export interface Reply {
  text: string;
  data: object;
  blocks?: Block[];
  isError?: true;
  /** The reply is a page, a picture or a file, which nothing may hide or repeat. */
  isContent?: true;
  /** The reply is an x402 challenge, whose form that protocol lays down. */
  isChallenge?: true;
  meta?: Record<string, unknown>;
}

export const reply = (text: string, data: object): Reply => ({ text, data });

export const contentReply = (text: string, data: object, ...blocks: Block[]): Reply => ({
  text,
  data,
  blocks,
  isContent: true,
});

export function image(bytes: Uint8Array, mimeType: string): Block {
  return { type: 'image', mimeType, data: Buffer.from(bytes).toString('base64') };
}

function challengeReply(challenge: object): Reply {
  return { ...reply(JSON.stringify(challenge), challenge), isError: true, isChallenge: true };
}

/** x402's MCP transport reports a failed settlement as a challenge, here on the terms that the payment had met. */
export function failedSettlementReply(tool: string, payload: unknown, error: string): Reply {
  const { accepted, resource = { url: `mcp://tool/${tool}` } } = isRecord(payload) ? payload : {};
  return challengeReply({ x402Version: 2, error, resource, accepts: [accepted] });
}

export function errorReply(error: unknown): Reply {
  if (error instanceof PaymentRequiredError) return challengeReply(error.challenge);
  const code = error instanceof Error && 'code' in error ? error.code : 'internal';
  return { ...reply(`${code}: ${messageOf(error)}`, { error: code, message: messageOf(error) }), isError: true };
}

export const joinLines = (...lines: unknown[]): string => lines.filter(Boolean).join('\n');

/**
 * Many hosts give their model `structuredContent` in place of the text and the pictures. So content never comes with
 * it, a known chat host never gets it, and for any other client it begins with the text.
 */
export function toResult(
  { text, data, blocks = [], isError, isContent, isChallenge, meta }: Reply,
  isForChat: boolean,
): CallToolResult {
  const structured = isChallenge ? { ...data } : !isContent && !isForChat && { text, ...data };
  return {
    content: text ? [{ type: 'text', text }, ...blocks] : blocks,
    ...(structured && { structuredContent: structured }),
    ...(isError && { isError }),
    _meta: { [DATA_KEY]: data, ...meta },
  };
}
