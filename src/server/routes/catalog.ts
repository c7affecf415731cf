import { ServerInfo } from '../../protocol/server-info.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

export function catalogRoutes({ info }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/server',
        summary: 'What this server is',
        access: 'public',
        answers: { 200: ServerInfo },
      },
      ({ c }) => c.json(info()),
    ),
  ];
}
