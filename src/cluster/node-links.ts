import * as http from 'node:http';
import * as https from 'node:https';
import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { AgentComputerError } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { PEER_HEADERS, REFUSED_HEADER } from './peer-headers.ts';

const CONNECT_MS = 3000;
const WARN_EVERY_MS = 10_000;

export interface NodeAddress {
  id: string;
  url: string;
}

export interface NodeRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string | AsyncIterable<Uint8Array> | undefined;
  signal?: AbortSignal;
}

/** There is a socket if the node agreed to a WebSocket. */
export interface NodeAnswer {
  answer: http.IncomingMessage;
  socket?: Socket;
}

export function nodeUnavailable(wasSent: boolean, cause?: unknown): AgentComputerError {
  const message =
    'The node that runs this does not answer. Try again shortly: if it has died, its sessions end with their receipts.';
  return new AgentComputerError('node_unavailable', message, { retryAfterS: 2, detail: { wasSent }, cause });
}

/** This node's connections to the runtime nodes. */
export class NodeLinks {
  readonly #secret: string;
  readonly #logger: Logger;
  readonly #links = new Map<string, { agent: http.Agent; sockets: Set<Socket>; warnedAt: number }>();

  constructor(secret: string, logger: Logger) {
    this.#secret = secret;
    this.#logger = logger;
  }

  /** Throws `node_unavailable`, whose `wasSent` says whether the node may have acted on it. */
  send(node: NodeAddress, { body, headers, ...options }: NodeRequest): Promise<NodeAnswer> {
    const { Agent, request: open } = node.url.startsWith('https:') ? https : http;
    const link = this.#links.get(node.id) ?? { agent: new Agent({ keepAlive: true }), sockets: new Set(), warnedAt: 0 };
    this.#links.set(node.id, link);
    const all = { ...headers, [PEER_HEADERS.secret]: this.#secret };
    const request = open(node.url, { ...options, headers: all, agent: link.agent });

    return new Promise((resolve, reject) => {
      let wasSent = false;
      const timer = setTimeout(() => request.destroy(new Error('It took too long to connect.')), CONNECT_MS);
      const write = (): void => {
        wasSent = true;
        clearTimeout(timer);
        if (typeof body !== 'object') request.end(body);
        else
          Readable.from(body)
            .on('error', (error) => request.destroy(error))
            .pipe(request);
      };
      request.once('socket', (socket) => (socket.connecting ? socket.once('connect', write) : write()));
      request.on('error', (cause) => {
        clearTimeout(timer);
        if (!wasSent && !options.signal?.aborted) this.#warn(node, cause.message);
        reject(nodeUnavailable(wasSent, cause));
      });
      request.once('response', (answer) => {
        if (!answer.headers[REFUSED_HEADER]) return resolve({ answer });
        answer.resume();
        this.#warn(node, 'Its AGENT_COMPUTER_NODE_SECRET is another.');
        reject(nodeUnavailable(false));
      });
      request.once('upgrade', (answer, socket, head) => {
        link.sockets.add(socket.once('close', () => link.sockets.delete(socket)));
        socket.unshift(head);
        resolve({ answer, socket });
      });
    });
  }

  /** A machine that vanishes closes no connection, so its clients would wait for ever. */
  drop(nodeId: string): void {
    const link = this.#links.get(nodeId);
    this.#links.delete(nodeId);
    link?.agent.destroy();
    for (const socket of link?.sockets ?? []) socket.destroy();
  }

  close(): void {
    for (const nodeId of [...this.#links.keys()]) this.drop(nodeId);
  }

  #warn({ id, url }: NodeAddress, problem: string): void {
    const link = this.#links.get(id);
    if (!link || Date.now() - link.warnedAt < WARN_EVERY_MS) return;
    link.warnedAt = Date.now();
    this.#logger.warn({ otherNodeId: id, url, problem }, 'cannot reach a runtime node');
  }
}
