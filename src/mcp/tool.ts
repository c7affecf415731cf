import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult, ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { PaymentRequiredError } from '../sdk/index.ts';
import type { HostPayment, McpConnectionState } from './connection-state.ts';

/** Hosts give up on a call that is silent for a minute. */
const HEARTBEAT_MS = 5000;

export const sessionId = z.string().describe('From session_start');

export interface ToolCall {
  state: McpConnectionState;
  signal: AbortSignal;
  payment: HostPayment | undefined;
  progress(message: string): void;
}

interface ToolSpec<Input extends z.ZodObject> {
  name: string;
  title: string;
  description: string;
  input: Input;
  annotations: ToolAnnotations;
  run(input: z.output<Input>, call: ToolCall): Promise<CallToolResult>;
}

export type Tool = (server: McpServer, state: McpConnectionState) => void;

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: true };
export const ACTS: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

/** Builds a tool's result. A model reads `text`, and a program reads `data`. */
export function reply(text: string, data: object, ...more: CallToolResult['content']): CallToolResult {
  return { content: [{ type: 'text', text }, ...more], structuredContent: { ...data } };
}

export function image(bytes: Uint8Array, mimeType: string): CallToolResult['content'][number] {
  return { type: 'image', mimeType, data: Buffer.from(bytes).toString('base64') };
}

function errorReply(error: unknown): CallToolResult {
  if (error instanceof PaymentRequiredError)
    return { ...reply(JSON.stringify(error.challenge), error.challenge), isError: true };
  const code = error instanceof Error && 'code' in error ? error.code : 'internal';
  return { ...reply(`${code}: ${messageOf(error)}`, { error: code, message: messageOf(error) }), isError: true };
}

// No tool declares an output schema: clients would hold a payment challenge against it, and reject that.
export function defineTool<Input extends z.ZodObject>({ name, input, run, ...description }: ToolSpec<Input>): Tool {
  return (server, state) => {
    const inputSchema: z.ZodObject = input;
    server.registerTool(name, { ...description, inputSchema }, async (args, { signal, _meta, sendNotification }) => {
      const progressToken = _meta?.progressToken;
      const payload = _meta?.['x402/payment'];
      const payment: HostPayment | undefined = payload ? { payload } : undefined;
      let count = 0;
      const progress = (message: string): void => {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++count, message };
        sendNotification({ method: 'notifications/progress', params }).catch(ignoreError('reporting progress'));
      };
      const heartbeat = setInterval(progress, HEARTBEAT_MS, 'Still working');
      const result = await run(args as z.output<Input>, { state, signal, payment, progress }).catch(errorReply);
      clearInterval(heartbeat);
      return payment?.settlement ? { ...result, _meta: { 'x402/payment-response': payment.settlement } } : result;
    });
  };
}
