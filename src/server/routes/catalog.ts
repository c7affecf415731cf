import { z } from 'zod';
import { ServerInfo } from '../../protocol/server-info.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';

export function catalogRoutes({ info, instance }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/server',
        summary: 'What this server is',
        access: 'public',
        answers: { 200: ServerInfo },
      },
      ({ c }) => c.json(info),
    ),
    route(
      {
        method: 'get',
        path: '/healthz',
        summary: 'Whether this process is up',
        access: 'public',
        answers: { 200: z.object({ instance: z.string().describe('Differs on each start') }) },
      },
      ({ c }) => c.json({ instance }),
    ),
  ];
}
