import type { Selectable } from 'kysely';
import { DEFAULT_AGENT_ID } from '../protocol/agent.ts';
import { AgentComputerError } from '../protocol/errors.ts';
import type { PayTo, Price } from '../protocol/money.ts';
import type { Database, Tables } from '../store/database.ts';

export type Agent = Selectable<Tables['agents']>;

/** The default agent's price and address are the server's settings, so each start writes them. */
export async function ensureDefaultAgent(db: Database, ownerId: string, price: Price, payTo: PayTo): Promise<void> {
  const settings = { prices: JSON.stringify({ browser: price }), payTo: JSON.stringify(payTo) };
  await db
    .insertInto('agents')
    .values({ id: DEFAULT_AGENT_ID, accountId: ownerId, name: 'Default agent', instructions: '', ...settings })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(settings))
    .execute();
}

export async function getAgent(db: Database, id: string): Promise<Agent> {
  const agent = await db.selectFrom('agents').selectAll().where('id', '=', id).executeTakeFirst();
  if (agent) return agent;
  const message = `agentId: there is no agent "${id}". GET /api/agents lists them.`;
  throw new AgentComputerError('not_found', message, { detail: { field: 'agentId' } });
}

export function listAgents(db: Database): Promise<Agent[]> {
  return db.selectFrom('agents').selectAll().orderBy('createdAt').execute();
}
