import { type IncomingMessage, type RequestListener, type Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { WebSocket } from 'ws';
import { AgentComputerError } from '../errors.ts';
import { ignoreError } from '../ignored-errors.ts';
import { acceptWebSocket } from './web-socket.ts';

/** The answer to a handshake. It is an ordinary refusal, unless a route takes the socket away. */
class HandshakeResponse extends ServerResponse {
  readonly head: Buffer;

  constructor(request: IncomingMessage, head: Buffer) {
    super(request);
    this.head = head;
    this.shouldKeepAlive = false;
    this.assignSocket(request.socket);
    this.on('finish', () => request.socket.destroySoon());
  }
}

/** Sends WebSocket handshakes through the same routes, and so the same checks, as any request. */
export function routeUpgrades(server: Server, handle: RequestListener): void {
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', ignoreError('upgrading a connection'));
    if (request.method === 'GET' && request.headers.upgrade?.toLowerCase() === 'websocket') {
      handle(request, new HandshakeResponse(request, head));
      return;
    }
    // Java's client and `curl --http2` offer h2c with ordinary requests, whose bodies Node has now stopped parsing.
    socket.unshift(Buffer.concat([Buffer.from(withoutUpgrade(request), 'latin1'), head]));
    server.emit('connection', socket);
  });
}

function withoutUpgrade({ method, url, httpVersion, headersDistinct }: IncomingMessage): string {
  const headers = Object.entries(headersDistinct)
    .filter(([name]) => name !== 'upgrade')
    .flatMap(([name, values = []]) => values.map((value) => `${name}: ${value}`));
  return [`${method} ${url} HTTP/${httpVersion}`, ...headers, '', ''].join('\r\n');
}

/** Returns a function that completes this request's handshake. After that call, the route's response goes nowhere. */
export function requireHandshake(c: Context): (maxMessageBytes?: number) => WebSocket | undefined {
  const { incoming, outgoing } = c.env as HttpBindings;
  if (!(outgoing instanceof HandshakeResponse)) {
    throw new AgentComputerError('invalid_request', 'This route is a WebSocket. Connect to it with ws:// or wss://.');
  }
  return (maxMessageBytes) => {
    outgoing.detachSocket(incoming.socket);
    return acceptWebSocket(incoming, outgoing.head, maxMessageBytes);
  };
}

/** For a handshake, returns a function that takes the client's socket, so that another node can answer it. */
export function findUpgradeSocket(c: Context): (() => Socket) | undefined {
  const { incoming, outgoing } = c.env as Partial<HttpBindings>;
  if (!incoming || !(outgoing instanceof HandshakeResponse)) return undefined;
  return () => {
    outgoing.detachSocket(incoming.socket);
    incoming.socket.unshift(outgoing.head);
    return incoming.socket;
  };
}

/** Calls back when the client's connection ends: before the handshake, after it, or with a refusal. */
export function onHangUp(c: Context, listener: () => void): void {
  const { socket } = (c.env as HttpBindings).incoming;
  if (socket.readable) socket.once('end', listener).once('close', listener);
  else listener();
}
