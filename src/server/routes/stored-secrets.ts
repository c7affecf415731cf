import type { SECRET_ROUTES } from '../../protocol/api/library.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export function storedSecretHandlers({ storedSecrets }: Services): Handlers<typeof SECRET_ROUTES> {
  return {
    'GET /api/secrets': async ({ caller }) => ({ secrets: await storedSecrets.list(caller.account.id) }),

    'PUT /api/secrets/:name': async ({ caller, params: { name }, body }) => {
      await storedSecrets.save(caller.account.id, name, body);
      return { name };
    },

    'DELETE /api/secrets/:name': ({ caller, params: { name } }) => storedSecrets.remove(caller.account.id, name),
  };
}
