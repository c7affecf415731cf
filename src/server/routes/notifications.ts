import type { AccountCaller } from '../../accounts/caller.ts';
import type { NOTIFICATION_ROUTES } from '../../protocol/api/notifications.ts';
import { Channels } from '../../sessions/notices/channels.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export function notificationHandlers(services: Services): Handlers<typeof NOTIFICATION_ROUTES> {
  const channelsOf = ({ account }: AccountCaller): Channels => new Channels(services, account);
  return {
    'GET /api/notifications': async ({ caller }) => ({
      channels: await channelsOf(caller).list(),
      canSendMail: services.sendMail !== undefined,
    }),
    'POST /api/notifications': ({ caller, body }) => channelsOf(caller).add(body),
    'POST /api/notifications/:id/confirm': ({ caller, params, body }) =>
      channelsOf(caller).confirm(params.id, body.code),
    'DELETE /api/notifications/:id': ({ caller, params }) => channelsOf(caller).remove(params.id),
  };
}
