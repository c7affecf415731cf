import type { RunningProgram } from '../../../ports/program-jail.ts';
import type { EngineName } from '../../../protocol/hire.ts';

/** An outside library that is installed here, and the way to start its sidecar. */
export interface Engine {
  name: EngineName;
  version: string;
  /** Starts the sidecar, which may connect only to its browser's port. */
  start(port: number): Promise<RunningProgram>;
}
