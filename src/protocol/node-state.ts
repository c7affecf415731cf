import type { Tier } from './computer-settings.ts';
import type { ServerInfo } from './server-info.ts';

/** What a runtime node has to offer. */
export interface NodeComputers extends Pick<ServerInfo, 'isolation' | 'desktop' | 'video'> {
  /** Where the other nodes reach it. */
  url: string;
  tiers: readonly Tier[];
  places: number;
  /** Those that wait for a place too. */
  sessions: number;
}

/** What a node tells the others. Nodes of two versions read each other's, so fields are only ever added. */
export interface NodeState {
  version: string;
  isDraining: boolean;
  /** The settings that all nodes must share, by flag. */
  terms: Record<string, string>;
  /** Null on an API node. */
  computers: NodeComputers | null;
}
