import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Protocol } from 'devtools-protocol';
import { AgentComputerError, ERROR_STATUS, messageOf } from '../../../base/errors.ts';
import { isSameSecret } from '../../../base/hash.ts';
import { acceptWebSocket } from '../../../base/http/web-socket.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { CdpEndpoint, Driver } from '../../../ports/driver.ts';

interface Source {
  connectCdp: NonNullable<Driver['connectCdp']>;
  version(): Promise<Protocol.Browser.GetVersionResponse>;
}

/** Any local user can reach the port, so the path is the credential, and nothing is answered without it. */
export async function openLoopbackEndpoint(source: Source, signal: AbortSignal): Promise<CdpEndpoint> {
  signal.throwIfAborted();
  const secret = randomBytes(24).toString('hex');
  const closing = new AbortController();
  const routeOf = (path = ''): string | undefined => {
    const [, first = '', ...rest] = path.replace(/\/$/, '').split('/');
    return isSameSecret(first, secret) ? rest.join('/') : undefined;
  };

  const server = createServer(async (request, response) => {
    const version =
      routeOf(request.url) === 'json/version' && (await source.version().catch(ignoreError('reading a version')));
    if (!version) return response.writeHead(404).end();
    const { product, protocolVersion, userAgent } = version;
    const about = { Browser: product, 'Protocol-Version': protocolVersion, 'User-Agent': userAgent };
    response.writeHead(200, { 'content-type': 'application/json' });
    return response.end(JSON.stringify({ ...about, webSocketDebuggerUrl: url }));
  });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', ignoreError('talking to a CDP client'));
    try {
      if (routeOf(request.url) !== '') throw new AgentComputerError('not_found', 'There is no such endpoint.');
      source.connectCdp(() => acceptWebSocket(request, head), closing.signal);
    } catch (error) {
      const status = ERROR_STATUS[error instanceof AgentComputerError ? error.code : 'internal'];
      const answer = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n${messageOf(error)}`;
      socket.end(answer, () => socket.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}/${secret}`;

  const closed = new Promise((resolve) => server.once('close', resolve));
  const close = async (): Promise<void> => {
    signal.removeEventListener('abort', close);
    closing.abort(new AgentComputerError('session_ended', 'This CDP endpoint has been closed.'));
    server.close().closeAllConnections();
    await closed;
  };
  signal.addEventListener('abort', close);
  if (signal.aborted) await close();
  signal.throwIfAborted();
  return { url, close };
}
