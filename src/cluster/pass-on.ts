import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { abortWhenResponseEnds, toReadableStream } from '../base/http/streaming.ts';
import { findUpgradeSocket, onHangUp } from '../base/http/upgrade.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { NodeAddress, NodeLinks } from './node-links.ts';
import { PEER_HEADERS } from './peer-headers.ts';

/** These headers apply to one connection only (RFC 9110, section 7.6.1). */
const HOP_HEADERS = ['connection', 'keep-alive', 'proxy-connection', 'te', 'upgrade', 'expect', 'http2-settings'];
const DROPPED = new Set([...HOP_HEADERS, 'transfer-encoding', ...Object.values(PEER_HEADERS)]);
const NO_BODY = [204, 304];

export interface Passing {
  /** The `PEER_HEADERS` to add. */
  headers: Record<string, string>;
  /** The body, if it has been read already. */
  text?: string | undefined;
}

/** Has a runtime node answer this request, be it a call, a stream or a WebSocket. */
export async function passOn(c: Context, links: NodeLinks, node: NodeAddress, passing: Passing): Promise<Response> {
  const { host, pathname, search } = new URL(c.req.url);
  const takeSocket = findUpgradeSocket(c);
  const life = abortWhenResponseEnds(c);
  if (takeSocket) onHangUp(c, () => life.abort());

  const { method, raw } = c.req;
  const headers = Object.fromEntries([...raw.headers].filter(([name]) => !DROPPED.has(name)));
  const hasStream = passing.text === undefined && !['GET', 'HEAD', 'DELETE'].includes(method);
  // Only a body that is passed on as it came keeps its length.
  if (!hasStream) delete headers['content-length'];
  const { answer, socket } = await links.send(node, {
    method,
    path: pathname + search,
    headers: {
      ...headers,
      host,
      ...passing.headers,
      ...(takeSocket && { connection: 'Upgrade', upgrade: 'websocket' }),
    },
    body: hasStream ? (raw.body ?? undefined) : passing.text,
    signal: life.signal,
  });
  if (!socket || !takeSocket) return toResponse(c, answer);
  joinSockets(takeSocket(), socket, answer);
  return c.body(null, 204);
}

function listHeaders({ headersDistinct }: IncomingMessage): [string, string][] {
  return Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
}

function toResponse(c: Context, answer: IncomingMessage): Response {
  const { statusCode: status = 502 } = answer;
  const headers = listHeaders(answer).filter(([name]) => !HOP_HEADERS.includes(name));
  if (NO_BODY.includes(status) || c.req.method === 'HEAD') {
    answer.resume();
    return new Response(null, { status, headers });
  }
  async function* content(): AsyncIterable<Uint8Array> {
    const { outgoing } = c.env as Partial<HttpBindings>;
    try {
      yield* answer;
    } catch (error) {
      // The client must see a broken answer, not a short one.
      if (!outgoing) throw error;
      outgoing.destroy();
    }
  }
  return new Response(toReadableStream(content()), { status, headers });
}

function joinSockets(client: Socket, node: Socket, answer: IncomingMessage): void {
  const lines = listHeaders(answer).map(([name, value]) => `${name}: ${value}`);
  client.write(['HTTP/1.1 101 Switching Protocols', ...lines, '', ''].join('\r\n'));
  for (const [from, to] of [
    [client, node],
    [node, client],
  ] as const) {
    from.setNoDelay().setTimeout(0);
    from.on('error', ignoreError('passing on a WebSocket')).once('close', () => to.destroySoon());
    from.pipe(to);
  }
  if (client.destroyed) node.destroy();
}
