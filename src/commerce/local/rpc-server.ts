import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import { boundedBytes } from '../../guard/bounded-bytes.ts';

const MAX_BODY_BYTES = 1_000_000;
const MAX_BATCH = 100;

const Call = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.string(),
  params: z.array(z.unknown()).default([]),
});

export class RpcError extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export type RpcHandler = (method: string, params: unknown[]) => unknown;

async function readBody(request: IncomingMessage): Promise<unknown> {
  const tooLarge = (): Error => new Error(`A request may be at most ${MAX_BODY_BYTES} bytes.`);
  const body: unknown = JSON.parse((await boundedBytes(request, MAX_BODY_BYTES, tooLarge)).toString());
  if (Array.isArray(body) && body.length > MAX_BATCH) throw new Error(`A batch may hold at most ${MAX_BATCH} calls.`);
  return body;
}

async function answer(handler: RpcHandler, input: unknown): Promise<unknown> {
  const call = Call.safeParse(input).data;
  const envelope = { jsonrpc: '2.0', id: call?.id ?? null };
  try {
    if (!call) throw new RpcError(-32_600, 'Not a JSON-RPC call.');
    return { ...envelope, result: (await handler(call.method, call.params)) ?? null };
  } catch (error) {
    const { code, data } = error instanceof RpcError ? error : { code: -32_602, data: undefined };
    return { ...envelope, error: { code, message: messageOf(error), data } };
  }
}

/** Serves JSON-RPC on a free loopback port. Requests from web pages are refused. */
export async function serveRpc(handler: RpcHandler): Promise<{ url: string; close(): Promise<void> }> {
  const server = createServer(async (request, response) => {
    const reply = (status: number, body: unknown): void => {
      const text = JSON.stringify(body, (_key, value) => (typeof value === 'bigint' ? Number(value) : value));
      response.writeHead(status, { 'content-type': 'application/json' }).end(text);
    };
    try {
      if (request.headers.origin) throw new Error('Web pages may not use the local chain.');
      const body = await readBody(request);
      const answers = await Promise.all([body].flat().map((call) => answer(handler, call)));
      reply(200, Array.isArray(body) ? answers : answers[0]);
    } catch (error) {
      reply(400, { jsonrpc: '2.0', id: null, error: { code: -32_700, message: messageOf(error) } });
    }
  });
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
