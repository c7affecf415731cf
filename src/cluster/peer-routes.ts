import { Hono } from 'hono';
import type { Services } from '../server/http/services.ts';
import { END_PATH } from './peer-headers.ts';

/** What a runtime node does for other nodes besides answering their clients. It lies behind the node secret. */
export function peerRoutes({ sessions, router }: Services): Hono {
  return new Hono()
    .post('/api/sessions', async (c, next) => {
      await next();
      router?.settlePromise(c);
    })
    .post(END_PATH, async (c) => {
      const id = c.req.param('id');
      if (sessions.findOpen(id)) await sessions.end(id, await c.req.json());
      return c.body(null, 204);
    });
}
