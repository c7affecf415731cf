import type { Context } from 'hono';
import { z } from 'zod';
import { noSuchProfile } from '../../library/profiles.ts';
import { IsoTime, Name, parseInput } from '../../protocol/fields.ts';
import { MAX_PROFILE_BYTES, StorageState } from '../../protocol/storage-state.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const nameOf = (c: Context): string => parseInput(z.object({ name: Name }), c.req.param()).name;

export function profileRoutes({ profiles }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/profiles',
        summary: 'Your saved logins',
        access: 'account',
        scope: 'hire',
        answers: { 200: z.object({ profiles: z.array(z.object({ name: z.string(), updatedAt: IsoTime })) }) },
      },
      async ({ c, accountId }) => c.json({ profiles: await profiles.list(accountId) }),
    ),
    route(
      {
        method: 'get',
        path: '/api/profiles/:name',
        summary: "Export a saved login as Playwright's storage state",
        access: 'account',
        scope: 'hire',
        answers: { 200: StorageState },
      },
      async ({ c, accountId }) => {
        const profile = await profiles.find(accountId, nameOf(c));
        if (!profile) throw noSuchProfile(nameOf(c));
        return Response.json(profile.state);
      },
    ),
    route(
      {
        method: 'put',
        path: '/api/profiles/:name',
        summary: "Import Playwright's storage state as a saved login",
        access: 'account',
        scope: 'hire',
        // Strict, so that the wrong file is refused and does not replace a login with an empty one.
        body: StorageState.strict().extend({ cookies: StorageState.shape.cookies.unwrap() }),
        maxBodyBytes: MAX_PROFILE_BYTES,
        answers: { 200: z.object({ name: z.string() }) },
      },
      async ({ c, accountId, body }) => {
        await profiles.save(accountId, nameOf(c), body);
        return c.json({ name: nameOf(c) });
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/profiles/:name',
        summary: 'Delete a saved login',
        access: 'account',
        scope: 'hire',
        answers: { 204: null },
      },
      async ({ c, accountId }) => {
        if (!(await profiles.remove(accountId, nameOf(c)))) throw noSuchProfile(nameOf(c));
        return c.body(null, 204);
      },
    ),
  ];
}
