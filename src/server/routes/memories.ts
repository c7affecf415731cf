import type { Context } from 'hono';
import { z } from 'zod';
import { getAgent } from '../../accounts/agents.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { formatMemories } from '../../brain/knowledge/memory-markdown.ts';
import { Memories } from '../../library/memories.ts';
import { Memory } from '../../protocol/knowledge.ts';
import { readText } from '../http/body.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const MAX_IMPORT_BYTES = 4 * 1024 * 1024;

/** Outside `/api/agents/:id`, where an agent's own key would reach its account's memories. */
export function memoryRoutes({ db, sealer, parse }: Services): Route[] {
  async function memoriesOf(c: Context, accountId: string): Promise<Memories> {
    const { id: agentId } = await getAgent(db, c.req.param('agentId') ?? '');
    return new Memories(db, sealer, { agentId, accountId });
  }
  const all = { path: '/api/memories/:agentId', access: 'account', scope: 'hire' } as const;
  const Listed = z.object({ memories: z.array(Memory) });

  return [
    route(
      {
        ...all,
        method: 'get',
        summary: 'What an agent remembers of you, newest first',
        query: z.object({ format: z.enum(['json', 'markdown']).default('json') }),
        answers: { 200: Listed },
      },
      async ({ c, accountId, query }) => {
        const memories = await (await memoriesOf(c, accountId)).list();
        if (query.format === 'json') return c.json({ memories });
        const headers = {
          'Content-Type': 'text/markdown; charset=utf-8',
          'Content-Disposition': 'attachment; filename="memories.md"',
        };
        return c.body(formatMemories(memories), 200, headers);
      },
    ),
    route(
      {
        ...all,
        method: 'patch',
        summary: 'Import the raw body, in Markdown. A note replaces one of its name',
        answers: { 200: Listed },
      },
      async ({ c, accountId }) => {
        const memories = await memoriesOf(c, accountId);
        const notes = await parse('parseMemories', await readText(c, MAX_IMPORT_BYTES));
        if (notes.length === 0)
          throw new AgentComputerError('invalid_request', 'body: holds no note.', { detail: { field: 'body' } });
        await memories.save(notes);
        return c.json({ memories: await memories.list() });
      },
    ),
    route(
      { ...all, method: 'delete', summary: 'Have an agent forget you', answers: { 204: null } },
      async ({ c, accountId }) => {
        await (await memoriesOf(c, accountId)).remove();
        return c.body(null, 204);
      },
    ),
    route(
      { ...all, path: `${all.path}/:memoryId`, method: 'delete', summary: 'Delete one memory', answers: { 204: null } },
      async ({ c, accountId }) => {
        if (await (await memoriesOf(c, accountId)).remove(c.req.param('memoryId') ?? '')) return c.body(null, 204);
        throw new AgentComputerError('not_found', 'This agent has no such memory of you.');
      },
    ),
  ];
}
