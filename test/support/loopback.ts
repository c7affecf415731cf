import { once } from 'node:events';
import { createServer } from 'node:http';

/** An HTTP server on a free loopback port, which counts the connections made to it. */
export async function listen(handler) {
  const server = createServer(handler);
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    server,
    port,
    endpoint: `127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}`,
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
