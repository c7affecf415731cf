import type { RequestListener } from 'node:http';
import { isSameSecret } from '../base/hash.ts';
import { ROUTES } from '../protocol/api/index.ts';
import type { RouteSpec } from '../protocol/api/route-spec.ts';
import { PEER_HEADERS, REFUSED_HEADER } from './peer-headers.ts';

const REFUSAL = JSON.stringify({
  error: 'unauthorized',
  message: 'This is a runtime node: use an API node. Between nodes, AGENT_COMPUTER_NODE_SECRET must be the same.',
});

/** A runtime node answers only other nodes. */
export function behindNodeSecret(secret: string, handle: RequestListener): RequestListener {
  const routes: Record<string, RouteSpec> = ROUTES;
  return (request, response) => {
    const given = request.headersDistinct[PEER_HEADERS.secret]?.[0] ?? '';
    if (isSameSecret(given, secret)) return handle(request, response);
    if (routes[`${request.method} ${request.url}`]?.needsNoNodeSecret) {
      for (const name of Object.values(PEER_HEADERS)) delete request.headersDistinct[name];
      return handle(request, response);
    }
    response
      .writeHead(401, { 'Content-Type': 'application/json', Connection: 'close', [REFUSED_HEADER]: '1' })
      .end(REFUSAL);
  };
}
