import type { EngineName } from '../../protocol/hire.ts';

/** An outside library that is installed here, and the way to start its sidecar. */
export interface Engine {
  name: EngineName;
  version: string;
  command: string;
  args: string[];
}
