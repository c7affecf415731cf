import type { z } from 'zod';
import type { Params, PlaybookSource } from '../protocol/hire.ts';

/** A string goes back to the model. `finish` ends the run as succeeded, with that summary. */
export type ToolAnswer = string | { finish: string };

export interface ToolContext {
  /** Replays a playbook on the brain's computer, and says in words how it went. */
  play(playbook: PlaybookSource, params?: Params): Promise<string>;
}

/**
 * A tool that is offered beside the computer's own. If it throws an `AgentComputerError` that the model can act on, the
 * model is told. Any other error ends the run.
 */
export interface ExtraTool<Input = unknown> {
  name: string;
  description: string;
  /** This must be the schema of an object. */
  input: z.ZodType<Input>;
  run(input: Input, signal: AbortSignal, context: ToolContext): Promise<ToolAnswer>;
}

/** An extension gives the model more to know and do, such as a room, memories or skills. */
export interface Extension {
  briefing?: string;
  tools: ExtraTool[];
}

/** Returns the tool unchanged. It exists so that the type of `run`'s argument follows from `input`. */
export function extraTool<Input>(tool: ExtraTool<Input>): ExtraTool {
  return tool;
}
