import { type Context, Hono } from 'hono';
import { builtFiles, FILE_NAME, FOR_EVER } from './built-files.ts';

/** `src/web/pages.ts` lists the same paths. */
const PAGES = [
  ...['/live', '/rooms', '/jobs', '/agents', '/dashboard', '/docs'].flatMap((section) => [section, `${section}/:id`]),
  ...['/hire', '/batches/:id', '/computer', '/verify', '/oauth/authorize'],
];

function policyFor(c: Context): string {
  const { host } = new URL(c.req.url);
  return [
    "default-src 'none'",
    // The 3D scene's decoders are WebAssembly, in workers that three.js makes from blobs.
    "script-src 'self' 'wasm-unsafe-eval'",
    'worker-src blob:',
    "style-src 'self'",
    "font-src 'self'",
    // An agent's avatar may be on any site.
    `connect-src 'self' ws://${host} wss://${host} https: data: blob:`,
    "img-src 'self' data: blob:",
    "media-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; ');
}

/** Mount this last, because it also answers a browser that asks for a page that is not there. */
export function siteRoutes(): Hono {
  const send = builtFiles();
  const sitePage = (c: Context): Promise<Response> =>
    send(c, 'web/index.html', { 'Content-Security-Policy': policyFor(c) });
  const site = new Hono();
  site.get('/', (c) => c.redirect('/live'));
  for (const page of PAGES) site.get(page, sitePage);
  site.get('/icon.svg', (c) => send(c, 'web/icon.svg', { 'Cache-Control': 'max-age=86400' }));
  site.get('/sdk.js', (c) => send(c, 'bundles/sdk/sdk.js'));
  site.get(`/assets/:name${FILE_NAME}`, (c) => send(c, `web/assets/${c.req.param('name')}`, FOR_EVER));
  site.get(`/manual/:name${FILE_NAME}`, (c) => send(c, `bundles/manual/${c.req.param('name')}`));
  site.get('*', async (c) => {
    if (c.req.path.startsWith('/api/') || !c.req.header('accept')?.includes('text/html')) return c.notFound();
    const { body, headers, status } = await sitePage(c);
    return new Response(body, { headers, status: status === 200 ? 404 : status });
  });
  return site;
}
