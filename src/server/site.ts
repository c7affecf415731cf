import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { type Context, Hono } from 'hono';

// Two levels up is the package's root from both src/server and dist/server.
const SITE = new URL('../../dist/web/', import.meta.url);

const PAGES = ['/hire', '/live', '/live/:id'];

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
].join('; ');

async function send(c: Context, path: string, cacheControl: string): Promise<Response> {
  const content = await readFile(new URL(path, SITE)).catch(() => undefined);
  if (!content) return c.notFound();
  return c.body(content, 200, {
    'Content-Type': MEDIA_TYPES[extname(path)] ?? 'application/octet-stream',
    'Content-Security-Policy': POLICY,
    'Cache-Control': cacheControl,
  });
}

export function siteRoutes(): Hono {
  const site = new Hono();
  site.get('/icon.svg', (c) => send(c, 'icon.svg', 'max-age=86400'));
  site.get('/', (c) => c.redirect('/hire'));
  for (const page of PAGES) site.get(page, (c) => send(c, 'index.html', 'no-cache'));
  site.get('/assets/:name{\\w[\\w.-]*}', (c) =>
    send(c, `assets/${c.req.param('name')}`, 'max-age=31536000, immutable'),
  );
  return site;
}
