import { Hono } from 'hono';
import type { Sessions } from '../sessions/sessions.ts';
import { END_PATH } from './peer-headers.ts';

/** The routes that only other nodes call. They lie behind the node secret. */
export function peerRoutes(sessions: Sessions): Hono {
  return new Hono().post(END_PATH, async (c) => {
    const id = c.req.param('id');
    if (sessions.findOpen(id)) await sessions.end(id, await c.req.json());
    return c.body(null, 204);
  });
}
