import { createHash, timingSafeEqual } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { PEER_HEADERS, REFUSED_HEADER } from './peer-headers.ts';

/** For probes and Prometheus. The last still needs the owner's key. */
const OPEN_PATHS = ['/healthz', '/readyz', '/metrics'];

const REFUSAL = JSON.stringify({
  error: 'unauthorized',
  message: 'This is a runtime node: use an API node. Between nodes, AGENT_COMPUTER_NODE_SECRET must be the same.',
});

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** A runtime node answers only other nodes. */
export function behindNodeSecret(secret: string, handle: RequestListener): RequestListener {
  const expected = digestOf(secret);
  return (request, response) => {
    const given = request.headersDistinct[PEER_HEADERS.secret]?.[0] ?? '';
    if (timingSafeEqual(digestOf(given), expected)) return handle(request, response);
    if (request.method === 'GET' && OPEN_PATHS.includes(request.url ?? '')) {
      for (const name of Object.values(PEER_HEADERS)) delete request.headersDistinct[name];
      return handle(request, response);
    }
    response
      .writeHead(401, { 'Content-Type': 'application/json', Connection: 'close', [REFUSED_HEADER]: '1' })
      .end(REFUSAL);
  };
}
