import type { Selectable } from 'kysely';
import { AgentComputerError } from '../base/errors.ts';
import type { AgentSettings } from '../protocol/agent.ts';
import { DEFAULT_AGENT_ID } from '../protocol/defaults.ts';
import type { PayTo } from '../protocol/money.ts';
import type { Database, Tables } from '../store/database.ts';

const MAX_AGENTS = 100;

type AgentRow = Selectable<Tables['agents']>;

/** An agent with the terms that it is really sold on. */
export interface Agent extends AgentRow {
  prices: NonNullable<AgentRow['prices']>;
  payTo: PayTo;
  /** This owner's managed wallet is paid where `payTo` names no address. */
  payeeId: string;
}

/**
 * An agent's own price and address count only while its account is approved. Otherwise it is sold on the default
 * agent's terms and the operator is paid, so that nobody can rent the operator's computers from themselves.
 */
function withTerms(row: AgentRow, isApproved: boolean, house: Pick<AgentRow, 'prices' | 'payTo'>): Agent {
  const hasOwnTerms = isApproved && (row.prices !== null || row.payTo !== null);
  const prices = (hasOwnTerms ? row.prices : null) ?? house.prices ?? {};
  if (hasOwnTerms) return { ...row, prices, payTo: row.payTo ?? {}, payeeId: row.id };
  return { ...row, prices, payTo: house.payTo ?? {}, payeeId: DEFAULT_AGENT_ID };
}

function selectAgents(db: Database) {
  return db
    .selectFrom('agents')
    .innerJoin('accounts', 'accounts.id', 'agents.accountId')
    .innerJoin('agents as house', (join) => join.on('house.id', '=', DEFAULT_AGENT_ID))
    .selectAll('agents')
    .select(['accounts.approved', 'house.prices as housePrices', 'house.payTo as housePayTo']);
}

type Joined = AgentRow & { approved: boolean; housePrices: AgentRow['prices']; housePayTo: AgentRow['payTo'] };

function toAgent({ approved, housePrices, housePayTo, ...row }: Joined): Agent {
  return withTerms(row, approved, { prices: housePrices, payTo: housePayTo });
}

/** The default agent's prices and address are the server's settings, so each start writes them. */
export async function ensureDefaultAgent(
  db: Database,
  ownerId: string,
  prices: Agent['prices'],
  payTo: PayTo,
): Promise<void> {
  const settings = { prices: JSON.stringify(prices), payTo: JSON.stringify(payTo) };
  await db
    .insertInto('agents')
    .values({ id: DEFAULT_AGENT_ID, accountId: ownerId, name: 'Default agent', ...settings })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(settings))
    .execute();
}

export async function getAgent(db: Database, id: string): Promise<Agent> {
  const row = /^[\w-]{1,64}$/.test(id) && (await selectAgents(db).where('agents.id', '=', id).executeTakeFirst());
  if (row) return toAgent(row);
  const message = 'agentId: there is no such agent. GET /api/agents lists them.';
  throw new AgentComputerError('not_found', message, { detail: { field: 'agentId' } });
}

export async function getOwnAgent(db: Database, id: string, accountId: string): Promise<Agent> {
  const agent = await getAgent(db, id);
  if (agent.accountId === accountId) return agent;
  throw new AgentComputerError('not_found', 'There is no such agent, or it is not yours.');
}

/** Lists the agents of approved accounts and the viewer's own, oldest first. */
export async function listAgents(
  db: Database,
  viewerId: string | null,
  limit: number,
  after?: string,
): Promise<Agent[]> {
  let query = selectAgents(db)
    .where((row) => row.or([row('approved', '=', true), row('agents.accountId', '=', viewerId ?? '')]))
    .orderBy('agents.position')
    .limit(limit);
  if (after)
    query = query.where('agents.position', '>', db.selectFrom('agents').select('position').where('id', '=', after));
  return (await query.execute()).map(toAgent);
}

function toColumns({ prices, payTo, ...plain }: Partial<AgentSettings>) {
  return { ...plain, prices: prices && JSON.stringify(prices), payTo: payTo && JSON.stringify(payTo) };
}

export async function createAgent(db: Database, id: string, accountId: string, settings: AgentSettings): Promise<void> {
  if ((await db.selectFrom('agents').select('id').where('accountId', '=', accountId).execute()).length >= MAX_AGENTS) {
    throw new AgentComputerError('conflict', `An account has at most ${MAX_AGENTS} agents.`);
  }
  await db
    .insertInto('agents')
    .values({ ...toColumns(settings), id, accountId, name: settings.name })
    .execute();
}

export async function updateAgent(db: Database, id: string, changes: Partial<AgentSettings>): Promise<void> {
  await db
    .updateTable('agents')
    .set({ ...toColumns(changes), id })
    .where('id', '=', id)
    .execute();
}
