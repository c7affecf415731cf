import { Hono } from 'hono';
import { builtFiles, FILE_NAME } from './built-files.ts';
import type { Services } from './services.ts';

/** What other sites load: the elements' script, and the 3D scene that it fetches when one is shown. */
export function embedRoutes(_services: Services): Hono {
  const send = builtFiles();
  const embed = new Hono();
  embed.get('/embed.js', (c) => send(c, 'bundles/embed/embed.js'));
  embed.get(`/scene/:name${FILE_NAME}`, (c) => send(c, `bundles/scene/${c.req.param('name')}`));
  return embed;
}
