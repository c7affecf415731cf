import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentComputerError } from '../../base/errors.ts';
import { routeUpgrades } from '../../base/http/upgrade.ts';
import { deferred } from '../../base/waiting.ts';
import { InFlight } from '../http/in-flight.ts';

const DRAIN_MS = 2000;

export interface Listener {
  port: number;
  /** The URL at which this machine reaches the server. */
  localUrl: string;
  /** Requests that came earlier wait for this. */
  serve(handler: RequestListener): void;
  lastRequestAt(): number;
  inFlight: InFlight;
  close(): Promise<void>;
}

export async function listen(host: string, port: number): Promise<Listener> {
  const handler = deferred<RequestListener>();
  let lastRequestAt = 0;
  const inFlight = new InFlight();
  // The timeout is longer than clients and load balancers keep a connection, so that they never reuse one as it closes.
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    lastRequestAt = Date.now();
    inFlight.track(request, response);
    handler.promise.then((handle) => handle(request, response));
  });
  routeUpgrades(server, (request, response) => server.emit('request', request, response));
  await once(server.listen(port, host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const message =
      cause.code === 'EADDRINUSE'
        ? `Port ${port} is taken: stop the program that uses it, or choose another with --port.`
        : `Cannot listen on ${host}:${port} (${cause.code}): choose another --host or --port.`;
    throw new AgentComputerError('invalid_setting', message, { cause });
  });
  const address = server.address() as AddressInfo;
  const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  return {
    port: address.port,
    localUrl: `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${address.port}`,
    serve: handler.resolve,
    inFlight,
    lastRequestAt: () => lastRequestAt,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      // A connection that finishes its answer from now on would otherwise stay open, idle.
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
      clearInterval(sweep);
      server.closeAllConnections();
    },
  };
}
