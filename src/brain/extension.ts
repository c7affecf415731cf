import type { z } from 'zod';
import type { Params, PlaybookSource } from '../protocol/hire.ts';

/** A string goes back to the model. `finish` ends the run as succeeded, with that summary. */
export type ToolAnswer = string | { finish: string };

export interface ToolContext {
  /** Replays a playbook on the brain's computer, and says in words how it went. */
  play(playbook: PlaybookSource, params?: Params): Promise<string>;
}

/** A tool beside the computer's own. An `AgentComputerError` that a model can act on is told to it; any other ends the run. */
export interface ExtraTool<Input = unknown> {
  name: string;
  description: string;
  /** An object's schema. */
  input: z.ZodType<Input>;
  run(input: Input, signal: AbortSignal, context: ToolContext): Promise<ToolAnswer>;
}

/** More that our own loop can know and do, such as a room, memories or skills. */
export interface Extension {
  /** Added to the system prompt. */
  briefing?: string;
  tools: ExtraTool[];
}

/** Types a tool's `run` by its `input`. */
export function extraTool<Input>(tool: ExtraTool<Input>): ExtraTool {
  return tool;
}
