import { once } from 'node:events';
import { PassThrough, Writable } from 'node:stream';
import { WebSocket } from 'ws';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { Logger } from '../../../base/logger.ts';
import { CdpConnection } from '../cdp/connection.ts';

const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
const END_OF_MESSAGE = Buffer.from([0]);

export interface RemoteSocket {
  connection: CdpConnection;
  closed: Promise<unknown>;
  close(): void;
}

/** Takes a browser's WebSocket URL, or its HTTP address, from which the WebSocket URL is fetched. */
export async function resolveSocketUrl(endpoint: string, signal: AbortSignal): Promise<URL> {
  const url = new URL(endpoint);
  if (url.protocol.startsWith('ws')) return url;
  const response = await fetch(withPath(url, 'json/version'), { signal, redirect: 'error' });
  const about = response.ok ? await response.json().catch(ignoreError('parsing /json/version')) : undefined;
  const named = (about as { webSocketDebuggerUrl?: string } | undefined)?.webSocketDebuggerUrl ?? '';
  if (!URL.canParse(named)) throw new Error(`its /json/version names no WebSocket (status ${response.status})`);
  // A browser in a container names an address that only the container can reach.
  const { pathname, search } = new URL(named);
  return asSocketUrl(Object.assign(url, { pathname, search: search || url.search }));
}

export function asSocketUrl(url: URL): URL {
  return new URL(url.href.replace(/^http/, 'ws'));
}

/** Appends to the path and keeps the query, which is where hosted browsers take their token. */
export function withPath(base: URL, path: string): URL {
  return Object.assign(new URL(base), { pathname: `${base.pathname.replace(/\/$/, '')}/${path}` });
}

/** Presents a WebSocket as the pipe that a local browser has. */
export async function connectRemote(
  url: URL,
  logger: Logger,
  onFault: (error: unknown) => void,
  signal: AbortSignal,
): Promise<RemoteSocket> {
  const socket = new WebSocket(url, { maxPayload: MAX_MESSAGE_BYTES, perMessageDeflate: false });
  const close = (): void => socket.terminate();
  const closed = new Promise((resolve) => socket.on('error', close).once('close', resolve));
  await once(socket, 'open', { signal }).catch((error: unknown) => {
    close();
    throw error;
  });
  const input = new PassThrough();
  const output = new Writable({
    write(message: Buffer, _encoding, done) {
      socket.send(message.subarray(0, -END_OF_MESSAGE.length), { binary: false });
      done();
    },
  });
  socket.on('message', (message: Buffer) => input.write(Buffer.concat([message, END_OF_MESSAGE])));
  input.on('close', close);
  closed.then(() => input.destroy());
  return { connection: new CdpConnection(output, input, logger, onFault), closed, close };
}
