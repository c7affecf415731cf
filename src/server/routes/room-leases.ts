import type { Context } from 'hono';
import { z } from 'zod';
import { within } from '../../base/waiting.ts';
import { RoomLease } from '../../protocol/room.ts';
import { onChange, streamRoom } from '../http/room-stream.ts';
import { type Route, route } from '../http/route.ts';

const leaseIdOf = (c: Context): string => c.req.param('leaseId') ?? '';

export function leaseRoutes(): Route[] {
  return [
    route(
      {
        method: 'post',
        path: '/api/rooms/:id/leases',
        summary: "Join the queue for the room's computer, which starts if none is live",
        access: 'member',
        answers: { 201: RoomLease },
      },
      async ({ c, room: { computer, leases }, credential }) => {
        const session = await computer.ensureStarted();
        c.req.raw.signal.throwIfAborted();
        return c.json(leases.describe(leases.join(session, credential)), 201);
      },
    ),
    route(
      {
        method: 'put',
        path: '/api/rooms/:id/leases/:leaseId',
        summary: 'Renew a lease and learn its place. It never acquires one that has ended',
        access: 'member',
        query: z.object({
          waitS: z.coerce.number().min(0).max(25).default(0).describe('Wait this long for the grant'),
        }),
        answers: { 200: RoomLease },
      },
      async ({ c, room: { leases }, credential, query }) => {
        const { lease } = leases.require(leaseIdOf(c), credential);
        // A lease that ends meanwhile is refused below.
        const over = lease.granted(c.req.raw.signal).catch(() => {});
        await within(over, query.waitS * 1000);
        lease.renew();
        return c.json(leases.describe(leases.require(leaseIdOf(c), credential)));
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/rooms/:id/leases/:leaseId',
        summary: 'Release a lease, or leave the queue. For one that has ended it does nothing',
        access: 'member',
        answers: { 204: null },
      },
      ({ c, room, credential }) => {
        room.leases.find(leaseIdOf(c), credential)?.lease.release();
        return c.body(null, 204);
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/rooms/:id/leases/:leaseId/stream',
        summary: "The lease's place whenever it changes, as server-sent events. When this closes, the lease ends",
        access: 'member',
        answers: { 200: 'text/event-stream' },
      },
      ({ c, room, credential }) => {
        const { lease } = room.leases.require(leaseIdOf(c), credential);
        const sendPlace = onChange('place');
        return streamRoom(c, room, {
          hold: () => lease.release,
          async send(stream) {
            const place = lease.place();
            await sendPlace(stream, place);
            return place.state !== 'ended';
          },
        });
      },
    ),
  ];
}
