import type { Stage } from '../../scene/index.ts';
import type { AgentConfig, AgentController } from './agent-controller.ts';

export interface AgentEntry {
  controller: AgentController;
  config: AgentConfig;
}

/** What fills an element: a 3D stage, or the flat viewer where there is no WebGL. */
export interface Presenter {
  readonly stage?: Stage;
  /** Brings the show in line with `parts`. Those that have not changed carry on undisturbed. */
  setAgents(entries: AgentEntry[]): void;
  close(): void;
}
