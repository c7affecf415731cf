import type { Generated } from 'kysely';
import type { NodeState } from '../../protocol/node-state.ts';
import type { Json } from './columns.ts';

/** Both stay empty with one process. */
export interface NodeTables {
  nodes: { id: string; state: Json<NodeState>; heartbeatAt: Date };
  /** An open session, counted against an account, a payer or an address. `hirer` is a keyed hash of that. */
  hirerPlaces: { sessionId: string; hirer: string; createdAt: Generated<Date> };
}
