import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { OverseenSession } from '../../protocol/abuse.ts';
import { overseeOpenSessions, overseeSessions } from '../../sessions/oversight.ts';
import { ID_CURSOR, Next, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

/** The operator may see that a session runs, and end it. That gives no right to watch it. */
export function oversightRoutes({ db, sessions, logger }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/open-sessions',
        summary: "Everyone's open sessions and who hired them, newest first",
        access: 'operator',
        query: pageQuery(ID_CURSOR),
        answers: { 200: z.object({ sessions: z.array(OverseenSession), next: Next }) },
      },
      async ({ c, query }) => {
        const { rows, next } = await paged(query, (limit, cursor) => overseeOpenSessions(db, limit, cursor));
        return c.json({ sessions: rows, next });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/kill',
        summary: "End anyone's session, with no refund, and unpublish it; safe to repeat",
        access: 'operator',
        answers: { 200: OverseenSession },
      },
      async ({ c }) => {
        const sessionId = c.req.param('id') ?? '';
        await sessions.end(sessionId, { cause: 'operator' });
        await sessions.unpublish(sessionId);
        const [session] = await overseeSessions(db, [sessionId]);
        if (!session) throw new AgentComputerError('not_found', 'There is no such session.');
        logger.info({ sessionId }, 'the operator killed a session');
        return c.json(session);
      },
    ),
  ];
}
