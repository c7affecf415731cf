import { getAgent } from '../../accounts/agents.ts';
import type { AccountCaller } from '../../accounts/caller.ts';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { formatMemories } from '../../brain/knowledge/memory-markdown.ts';
import { Memories } from '../../library/memories.ts';
import type { MEMORY_ROUTES } from '../../protocol/api/library.ts';
import { readText } from '../http/body.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const MAX_IMPORT_BYTES = 4 * 1024 * 1024;

export function memoryHandlers({ db, sealer, parse }: Services): Handlers<typeof MEMORY_ROUTES> {
  async function openMemories({ account }: AccountCaller, { agentId }: { agentId: string }): Promise<Memories> {
    return new Memories(db, sealer, { agentId: (await getAgent(db, agentId)).id, accountId: account.id });
  }

  return {
    'GET /api/memories/:agentId': async ({ c, caller, params, query }) => {
      const memories = await (await openMemories(caller, params)).list();
      if (query.format === 'json') return { memories };
      return c.body(formatMemories(memories), 200, {
        'Content-Type': 'text/markdown; charset=utf-8',
        'Content-Disposition': 'attachment; filename="memories.md"',
      });
    },

    'PATCH /api/memories/:agentId': async ({ c, caller, params }) => {
      const memories = await openMemories(caller, params);
      const notes = await parse('parseMemories', await readText(c, MAX_IMPORT_BYTES));
      if (notes.length === 0) throw invalidField('body', 'holds no note.');
      await memories.save(notes);
      return { memories: await memories.list() };
    },

    'DELETE /api/memories/:agentId': async ({ caller, params }) => {
      await (await openMemories(caller, params)).remove();
    },

    'DELETE /api/memories/:agentId/:memoryId': async ({ caller, params }) => {
      if (await (await openMemories(caller, params)).remove(params.memoryId)) return;
      throw new AgentComputerError('not_found', 'This agent has no such memory of you.');
    },
  };
}
