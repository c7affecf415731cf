import type { Context } from 'hono';
import { z } from 'zod';
import { Playbooks } from '../../library/playbooks.ts';
import { parseInput } from '../../protocol/fields.ts';
import { MAX_PLAYBOOK_CHARS } from '../../protocol/hire.ts';
import { PlaybookListing, PlaybookName } from '../../protocol/saved-playbook.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const nameOf = (c: Context): string => parseInput(z.object({ name: PlaybookName }), c.req.param()).name;

const SaveRequest = z.strictObject({
  source: z.string().max(MAX_PLAYBOOK_CHARS).describe('YAML or JSON, kept as it is written'),
  replace: z.boolean().default(true).describe('With false, a name that is taken gives 409'),
});

export function playbookRoutes({ db, sealer, parse }: Services): Route[] {
  const playbooksOf = (accountId: string): Playbooks => new Playbooks(db, sealer, accountId);
  const one = { path: '/api/playbooks/:name', access: 'account', scope: 'hire' } as const;
  return [
    route(
      {
        ...one,
        method: 'get',
        path: '/api/playbooks',
        summary: 'Your saved playbooks',
        answers: { 200: z.object({ playbooks: z.array(PlaybookListing) }) },
      },
      async ({ c, accountId }) => c.json({ playbooks: await playbooksOf(accountId).list() }),
    ),
    route(
      {
        ...one,
        method: 'get',
        summary: "A saved playbook's text, to send as a hire's `playbook`",
        answers: { 200: z.object({ source: z.string() }) },
      },
      async ({ c, accountId }) => c.json({ source: await playbooksOf(accountId).readSource(nameOf(c)) }),
    ),
    route(
      { ...one, method: 'put', summary: 'Check a playbook, and save it', body: SaveRequest, answers: { 204: null } },
      async ({ c, accountId, body: { source, replace } }) => {
        const { steps, params = {} } = (await parse('parsePlaybook', source)).playbook;
        await playbooksOf(accountId).save({ name: nameOf(c), source, steps: steps.length, params }, replace);
        return c.body(null, 204);
      },
    ),
    route(
      { ...one, method: 'delete', summary: 'Delete a saved playbook', answers: { 204: null } },
      async ({ c, accountId }) => {
        await playbooksOf(accountId).remove(nameOf(c));
        return c.body(null, 204);
      },
    ),
  ];
}
