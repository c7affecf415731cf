import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import { addReport, closeReport, listReports } from '../../moderation/reports.ts';
import { Report } from '../../protocol/abuse.ts';
import { storableText } from '../../protocol/fields.ts';
import { addressOf } from '../http/ban-check.ts';
import { Next, NUMBER_CURSOR, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

export function reportRoutes(services: Services): Route[] {
  const { db, logger } = services;
  return [
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/reports',
        summary: 'Report a session to the operator. Its hirer is not told',
        access: 'watch',
        body: z.strictObject({ text: storableText(2000) }),
        answers: { 204: null },
      },
      async ({ c, record, credential, body }) => {
        const address = addressOf(c, services);
        await requireNotBanned(db, { account: credential?.account, address });
        await addReport(db, { sessionId: record.id, text: body.text, address });
        logger.warn({ sessionId: record.id }, 'a session was reported');
        return c.body(null, 204);
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/reports',
        summary: 'The open reports, oldest first',
        access: 'operator',
        query: pageQuery(NUMBER_CURSOR),
        answers: { 200: z.object({ reports: z.array(Report), next: Next }) },
      },
      async ({ c, query }) => {
        const { rows, next } = await paged(query, (limit, cursor) => listReports(db, limit, cursor));
        return c.json({ reports: rows, next });
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/reports/:reportId',
        summary: 'Close a report, which deletes it',
        access: 'operator',
        answers: { 204: null },
      },
      async ({ c }) => {
        const id = c.req.param('reportId') ?? '';
        if (NUMBER_CURSOR.test(id) && (await closeReport(db, id))) return c.body(null, 204);
        throw new AgentComputerError('not_found', 'There is no such report. It may have been closed already.');
      },
    ),
  ];
}
