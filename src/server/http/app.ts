import { OpenAPIHono } from '@hono/zod-openapi';
import { cors } from 'hono/cors';
import { AgentComputerError } from '../../base/errors.ts';
import { peerRoutes } from '../../cluster/peer-routes.ts';
import { embedRoutes } from '../pages/embed.ts';
import { type OpenApiDocument, REFERENCE_POLICY, referencePage } from '../pages/reference.ts';
import { siteRoutes } from '../pages/site.ts';
import { agentRoutes } from '../routes/agents.ts';
import { catalogRoutes } from '../routes/catalog.ts';
import { cdpRoutes } from '../routes/cdp.ts';
import { controlRoutes } from '../routes/control.ts';
import { deletionRoutes } from '../routes/deletion.ts';
import { diaryRoutes } from '../routes/diary.ts';
import { drivingRoutes } from '../routes/driving.ts';
import { feedbackRoutes } from '../routes/feedback.ts';
import { fileRoutes } from '../routes/files.ts';
import { healthRoutes } from '../routes/health.ts';
import { hireRoute } from '../routes/hire.ts';
import { inputRoute } from '../routes/input/route.ts';
import { keyRoutes } from '../routes/keys.ts';
import { type Dispatch, mcpRoutes } from '../routes/mcp.ts';
import { mediaRoutes } from '../routes/media.ts';
import { memoryRoutes } from '../routes/memories.ts';
import { moneyRoutes } from '../routes/money.ts';
import { operatorRoutes } from '../routes/operator.ts';
import { playbookRoutes } from '../routes/playbooks.ts';
import { profileRoutes } from '../routes/profiles.ts';
import { provenanceRoutes } from '../routes/provenance.ts';
import { registryRoutes } from '../routes/registry.ts';
import { roomRoutes } from '../routes/rooms.ts';
import { sessionRoutes } from '../routes/sessions.ts';
import { signInRoutes } from '../routes/sign-in.ts';
import { skillRoutes } from '../routes/skills.ts';
import { tokenRoutes } from '../routes/tokens.ts';
import { wallRoute } from '../routes/wall.ts';
import { walletSignInRoutes } from '../routes/wallet-sign-in.ts';
import { diskCheck } from './disk-check.ts';
import { errorResponse } from './error-response.ts';
import { hostCheck } from './host-check.ts';
import { describeRoute } from './openapi.ts';
import { handlerOf, type Route } from './route.ts';
import type { Services } from './services.ts';

const EXPOSED_HEADERS = [
  'Payment-Required',
  'Payment-Response',
  'X-Payment-Response',
  'Retry-After',
  'Mcp-Session-Id',
  'Location',
  'Link',
  'Content-Range',
];

function routeTable(services: Services, dispatch: Dispatch): Route[] {
  return [
    ...catalogRoutes(services),
    ...healthRoutes(services),
    hireRoute(services),
    ...sessionRoutes(services),
    ...deletionRoutes(services),
    ...drivingRoutes(services),
    ...controlRoutes(services),
    ...tokenRoutes(services),
    inputRoute(services),
    ...cdpRoutes(services),
    ...fileRoutes(services),
    ...roomRoutes(services),
    ...mediaRoutes(services),
    ...provenanceRoutes(services),
    ...moneyRoutes(services),
    ...profileRoutes(services),
    ...playbookRoutes(services),
    wallRoute(services),
    ...signInRoutes(services),
    ...mcpRoutes(services, dispatch),
    ...walletSignInRoutes(services),
    ...keyRoutes(services),
    ...agentRoutes(services),
    ...diaryRoutes(services),
    ...memoryRoutes(services),
    ...skillRoutes(services),
    ...registryRoutes(services),
    ...feedbackRoutes(services),
    ...operatorRoutes(services),
  ];
}

export function createApp(services: Services): OpenAPIHono {
  const app = new OpenAPIHono();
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
  app.use(diskCheck(services.settings));

  if (services.cluster?.isApi === false) app.route('/', peerRoutes(services));

  const dispatch: Dispatch = async (request, c) => {
    request.headers.set('X-Forwarded-For', c.req.header('x-forwarded-for') ?? '');
    return app.fetch(request, { incoming: c.env.incoming });
  };
  for (const route of routeTable(services, dispatch)) {
    app.on(route.method, route.path, handlerOf(route, services));
    app.openAPIRegistry.registerPath(describeRoute(route));
  }
  app.openAPIRegistry.registerComponent('securitySchemes', 'bearer', { type: 'http', scheme: 'bearer' });
  const about = {
    openapi: '3.1.0',
    info: { title: 'Agent Computer', version: services.info().version },
    servers: [{ url: services.url }],
  };
  let document: object | undefined;
  const describeApi = (): object => (document ??= app.getOpenAPI31Document(about));
  app.get('/openapi.json', (c) => c.json(describeApi()));
  app.get('/reference', (c) =>
    c.html(referencePage(describeApi() as OpenApiDocument), 200, { 'Content-Security-Policy': REFERENCE_POLICY }),
  );
  app.route('/', embedRoutes(services));
  app.route('/', siteRoutes());

  app.notFound(({ req }) => {
    const message = `There is no ${req.method} ${req.path}. /openapi.json lists the routes.`;
    return errorResponse(new AgentComputerError('not_found', message), services.logger);
  });
  app.onError((error) => errorResponse(error, services.logger));
  return app;
}
