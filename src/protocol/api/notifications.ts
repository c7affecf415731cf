import { z } from 'zod';
import { Channel, ChannelRequest } from '../channel.ts';
import { NO_CONTENT, type RouteTable } from './route-spec.ts';

// A channel outlasts the key that added it and is sent control links, so changing one takes the scope `admin`.
export const NOTIFICATION_ROUTES = {
  'GET /api/notifications': {
    summary: 'The webhooks and e-mail addresses that are told of your sessions and jobs',
    access: 'account',
    answers: { 200: z.object({ channels: z.array(Channel), canSendMail: z.boolean() }) },
  },
  'POST /api/notifications': {
    summary: 'Add a webhook, or an address, which is sent a code',
    access: 'account',
    body: ChannelRequest,
    answers: { 201: Channel.extend({ secret: z.string().optional().describe("A webhook's, shown only now") }) },
  },
  'POST /api/notifications/:id/confirm': {
    summary: 'Confirm an address with the code that it was sent',
    access: 'account',
    body: z.strictObject({ code: z.string().max(100) }),
    answers: { 200: Channel },
  },
  'DELETE /api/notifications/:id': {
    summary: 'Remove a webhook or an address',
    access: 'account',
    answers: NO_CONTENT,
  },
} as const satisfies RouteTable;
