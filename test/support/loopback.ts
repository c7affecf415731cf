import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';

/** An HTTP server on a free loopback port, which counts the connections made to it. With `tls`, it is HTTPS. */
export async function listen(handler, tls?) {
  const server = tls ? createSecureServer(tls, handler) : createServer(handler);
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    server,
    port,
    endpoint: `127.0.0.1:${port}`,
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    connections: () => connections,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export async function freePort() {
  const { port, close } = await listen();
  await close();
  return port;
}
