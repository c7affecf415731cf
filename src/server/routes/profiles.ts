import { listLeftOut } from '../../library/left-out.ts';
import { noSuchProfile } from '../../library/profiles.ts';
import type { PROFILE_ROUTES } from '../../protocol/api/library.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export function profileHandlers({ profiles }: Services): Handlers<typeof PROFILE_ROUTES> {
  return {
    'GET /api/profiles': async ({ caller }) => ({ profiles: await profiles.list(caller.account.id) }),

    'GET /api/profiles/:name': async ({ caller, params: { name } }) => {
      const profile = await profiles.find(caller.account.id, name);
      if (!profile) throw noSuchProfile(name);
      // These may have come from secrets that cannot be read back.
      const { httpLogins: _passwords, ...exported } = profile.state;
      return exported;
    },

    'PUT /api/profiles/:name': async ({ caller, params: { name }, body }) => {
      const { credentials = [], ...state } = body;
      await profiles.save(caller.account.id, name, state);
      const leftOut = [...(credentials.length > 0 ? ['passkeys'] : []), ...listLeftOut(state)];
      return { name, ...(leftOut.length > 0 && { leftOut }) };
    },

    'DELETE /api/profiles/:name': async ({ caller, params: { name } }) => {
      if (!(await profiles.remove(caller.account.id, name))) throw noSuchProfile(name);
    },
  };
}
