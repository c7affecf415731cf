import type { AccountCaller } from '../../accounts/caller.ts';
import { describePlaybookFormat } from '../../brain/playbook/json-schema.ts';
import { Playbooks } from '../../library/playbooks.ts';
import type { PLAYBOOK_ROUTES } from '../../protocol/api/library.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export function playbookHandlers({ db, sealer, parse }: Services): Handlers<typeof PLAYBOOK_ROUTES> {
  const openPlaybooks = ({ account }: AccountCaller): Playbooks => new Playbooks(db, sealer, account.id);
  return {
    'GET /api/playbooks': async ({ caller }) => ({ playbooks: await openPlaybooks(caller).list() }),
    'GET /api/playbook-schema': describePlaybookFormat,
    'GET /api/playbooks/:name': async ({ caller, params }) => ({
      source: await openPlaybooks(caller).readSource(params.name),
    }),
    'DELETE /api/playbooks/:name': ({ caller, params }) => openPlaybooks(caller).remove(params.name),

    'PUT /api/playbooks/:name': async ({ caller, params: { name }, body: { source, replace } }) => {
      const { steps, params = {} } = (await parse('parsePlaybook', source)).playbook;
      await openPlaybooks(caller).save({ name, source, steps: steps.length, params }, replace);
    },
  };
}
