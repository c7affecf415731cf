import { request } from 'node:http';
import { listen } from './loopback.ts';

/** Passes requests on to a server. `dropIf` loses a reply after the server has acted, and `cut` breaks open streams. */
export async function flakyProxy(target) {
  const proxy = { dropIf: () => false };
  const listening = await listen((incoming, outgoing) => {
    const upstream = request(
      target + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (answer) => {
        if (proxy.dropIf(incoming, answer)) return answer.resume().on('end', () => outgoing.destroy());
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      },
    );
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
    outgoing.on('close', () => upstream.destroy());
  });
  return Object.assign(proxy, listening, { cut: () => listening.server.closeAllConnections() });
}
