import { type Context, Hono } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import { ignoreError } from '../../base/ignored-errors.ts';
import { parseInput } from '../../protocol/fields.ts';
import { authenticate } from '../http/authentication.ts';
import type { Services } from '../http/services.ts';
import { builtFiles, FILE_NAME } from './built-files.ts';

const MAX_STAGE_SESSIONS = 12;

const SessionId = z.string().regex(/^[\w-]{1,64}$/, 'must be a session id');

const FrameQuery = z.object({
  id: SessionId,
  view: z.enum(['session', '3d', 'stage']).default('session'),
  sessions: z
    .string()
    .transform((list) => list.split(','))
    .pipe(z.array(SessionId).max(MAX_STAGE_SESSIONS))
    .optional(),
  auth: z.literal('message').optional(),
  token: z.string().max(200).optional(),
  ticket: z.string().max(200).optional(),
  hide: z.string().max(200).optional(),
  theme: z.enum(['light', 'dark']).optional(),
  video: z.string().max(20).optional(),
});

const BAD_TOKEN = {
  code: 'unauthorized',
  message: 'Only a valid watch token may stand in a URL. Send any other by the setToken command.',
};

function framePolicy(c: Context, origins: string[], isScene: boolean): string {
  // Avatars and their textures may be on any site, and three.js unpacks them into blobs.
  const assets = isScene ? ' https: data: blob:' : '';
  return [
    "default-src 'none'",
    `script-src 'self'${isScene ? " 'wasm-unsafe-eval'" : ''}`,
    `connect-src 'self' ws://${new URL(c.req.url).host} wss://${new URL(c.req.url).host}${assets}`,
    `img-src 'self'${assets}`,
    "media-src 'self' blob:",
    'worker-src blob:',
    "base-uri 'none'",
    "form-action 'none'",
    `frame-ancestors 'self' ${origins.join(' ')}`,
  ].join('; ');
}

/** What other sites load: the elements' script, the 3D scene that it fetches when one is shown, and the iframe. */
export function embedRoutes(services: Services): Hono {
  const origins = [services.url, ...services.settings.allowOrigin];
  const send = builtFiles();
  const embed = new Hono();
  embed.get('/embed.js', (c) => send(c, 'bundles/embed/embed.js'));
  embed.get('/embed-input.js', (c) => send(c, 'bundles/embed/input.js'));
  embed.get('/embed-video.js', (c) => send(c, 'bundles/embed/video.js'));
  embed.get('/embed-frame.js', (c) => send(c, 'bundles/embed/frame.js'));
  embed.get(`/scene/:name${FILE_NAME}`, (c) => send(c, `bundles/scene/${c.req.param('name')}`));

  embed.get('/embed/:id', async (c) => {
    const query = parseInput(FrameQuery, { ...c.req.query(), ...c.req.param() });
    const { id, view, sessions, auth, token, ticket, hide, ...rest } = query;
    // The element sends its token in a header, where any kind would work, so the rule for URLs is applied here.
    const isRefused =
      Boolean(token) && !(await authenticate(c, services).catch(ignoreError("checking an embed's token")));
    const settings = {
      view,
      sessionIds: (view === 'stage' && sessions) || [id],
      origins,
      ticket,
      waits: auth === 'message',
      attributes: { ...rest, hide: hide?.replaceAll(',', ' '), token: isRefused ? undefined : token },
      problem: isRefused ? BAD_TOKEN : undefined,
    };
    const page = html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>Agent Computer session</title>
          <link rel="icon" href="/icon.svg" />
          <script defer src="/embed.js"></script>
          <script defer src="/embed-frame.js"></script>
        </head>
        <body data-settings="${JSON.stringify(settings)}"></body>
      </html>`;
    return c.html(page, 200, { 'Content-Security-Policy': framePolicy(c, origins, view !== 'session') });
  });
  return embed;
}
