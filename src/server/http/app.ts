import { Hono } from 'hono';
import { cors } from 'hono/cors';
import { AgentComputerError } from '../../base/errors.ts';
import { peerRoutes } from '../../cluster/peer-routes.ts';
import { ROUTES } from '../../protocol/api/index.ts';
import type { RouteSpec } from '../../protocol/api/route-spec.ts';
import { embedRoutes } from '../pages/embed.ts';
import { type OpenApiDocument, REFERENCE_POLICY, referencePage } from '../pages/reference.ts';
import { siteRoutes } from '../pages/site.ts';
import { createHandlers } from '../routes/index.ts';
import type { Dispatch } from '../routes/mcp.ts';
import { errorResponse } from './error-response.ts';
import type { Call } from './handlers.ts';
import { hostCheck } from './host-check.ts';
import { mcpGuard } from './mcp-guard.ts';
import { serveRoute } from './serve-route.ts';
import type { Services } from './services.ts';

const EXPOSED_HEADERS = [
  'Payment-Required',
  'Payment-Response',
  'Retry-After',
  'Mcp-Session-Id',
  'WWW-Authenticate',
  'Location',
  'Link',
  'Content-Range',
];

export function createApp(services: Services): Hono {
  const app = new Hono();
  app.use(services.metrics.observer(services.logger));
  app.use(hostCheck(services));
  // Browsers send no cookies under a wildcard origin, so this opens the API only to those who hold a token.
  app.use(cors({ origin: '*', exposeHeaders: EXPOSED_HEADERS, maxAge: 600 }));
  app.use(async (c, next) => {
    await next();
    c.res.headers.set('X-Content-Type-Options', 'nosniff');
    // Links carry watch tokens, which must not leave with a click.
    c.res.headers.set('Referrer-Policy', 'same-origin');
    if (!c.res.headers.has('Cache-Control')) c.res.headers.set('Cache-Control', 'no-store');
  });
  app.use('/mcp', mcpGuard(services));
  if (services.cluster.role === 'runtime') app.route('/', peerRoutes(services.sessions));
  const dispatch: Dispatch = async (request, c) => {
    request.headers.set('X-Forwarded-For', c.req.header('x-forwarded-for') ?? '');
    return app.fetch(request, { incoming: c.env.incoming });
  };
  const handlers: Record<string, unknown> = createHandlers(services, dispatch);
  for (const [name, spec] of Object.entries<RouteSpec>(ROUTES)) {
    const [method = '', path = ''] = name.split(' ');
    // `serveRoute` builds each call from the same entry from which the handler has its type.
    const handle = handlers[name] as (call: Call) => unknown;
    // Cloudflare's quick tunnels hold the answer to a GET back until it ends, so every stream can be opened by POST too.
    const isStream = method === 'GET' && path.startsWith('/api/') && spec.answers[200] === 'text/event-stream';
    app.on(
      isStream ? [method, 'POST'] : [method],
      path.replace(/\+$/, '{.+}'),
      serveRoute(method, spec, handle, services),
    );
  }
  let document: Promise<object> | undefined;
  const describeApi = (): Promise<object> =>
    (document ??= import('./openapi.ts').then((openApi) => openApi.describeApi(services.info().version, services.url)));
  app.get('/openapi.json', async (c) => c.json(await describeApi()));
  app.get('/reference', async (c) =>
    c.html(referencePage((await describeApi()) as OpenApiDocument), 200, {
      'Content-Security-Policy': REFERENCE_POLICY,
    }),
  );
  app.route('/', embedRoutes(services));
  app.route('/', siteRoutes());

  app.notFound(({ req }) => {
    const message = `There is no ${req.method} ${req.path}. /openapi.json lists the routes.`;
    return errorResponse(new AgentComputerError('not_found', message), services.logger);
  });
  app.onError((error, c) => errorResponse(error, services.logger, c.req.raw));
  return app;
}
