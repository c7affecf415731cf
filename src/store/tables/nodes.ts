import type { Generated } from 'kysely';
import type { Tier } from '../../protocol/computer-settings.ts';
import type { ServerInfo } from '../../protocol/server-info.ts';
import type { Json } from './columns.ts';

/** What a runtime node has to offer. */
export interface NodeComputers extends Pick<ServerInfo, 'isolation' | 'desktop' | 'video'> {
  /** Where the other nodes reach it. */
  url: string;
  tiers: readonly Tier[];
  /** A node of an earlier version does not say. */
  windowed?: ServerInfo['windowed'];
  slots: number;
  /** This includes the sessions that wait for a slot. */
  sessions: number;
}

/** What a node tells the others. Nodes of two versions read each other's, so fields are only ever added. */
export interface NodeState {
  version: string;
  isDraining: boolean;
  /** The settings that all nodes must share, by flag. */
  terms: Record<string, string>;
  /** Null unless this is a runtime node that answers requests. */
  computers: NodeComputers | null;
}

export interface NodeTables {
  /** Every running server has a row, even one that is alone. */
  nodes: { id: string; state: Json<NodeState>; heartbeatAt: Date };
  /** With several nodes, an open session counted against an account, a payer or an address. `hirer` is a keyed hash. */
  hirerSessions: { sessionId: string; hirer: string; createdAt: Generated<Date> };
}
