import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { parseInput } from '../protocol/fields.ts';
import type { SessionHandle } from '../sdk/index.ts';
import type { HostPayment, McpConnectionState } from './connection-state.ts';
import { type ListedSchema, normalizeArguments, toListedSchema } from './listed-schema.ts';
import type { Reply } from './reply.ts';
import type { Work } from './unfinished-work.ts';

export const sessionId = z.string().optional();

export interface ToolCall {
  state: McpConnectionState;
  signal: AbortSignal;
  payment: HostPayment | undefined;
  /** A tool that waits by itself waits this long at most, which leaves it time to answer. */
  maxWaitMs: number;
  /** The host can show the MCP App. */
  showsApps: boolean;
  progress(message: string): void;
  /** Finds the session that the call names, or else the one that this connection is using. */
  session(id: string | undefined): Promise<SessionHandle>;
  /** Tells the host now that the call is not finished, with these words. The work goes on. */
  answerEarly(describe: () => Promise<Reply>): void;
}

/**
 * A function is called only when its reply is sent. Pages are told as changes to those that the model has had, so a
 * page that never reached it must not count. Unfinished work is waited for in this call's place.
 */
export type Outcome = Reply | (() => Reply) | Resumption;

export interface Resumption {
  resumes: Work;
  waitMs?: number | undefined;
}

/** Tools outside `core` are listed only where they apply. Any tool can be called, listed or not. */
export type ToolGroup = 'core' | 'rooms' | 'payments' | 'app';

interface ToolSpec<Input extends z.ZodObject> {
  name: string;
  description: string;
  group?: ToolGroup;
  input: Input;
  /** The fields that the model is shown, where they are fewer or plainer than those that `input` accepts. */
  listed?: Record<string, ListedSchema>;
  annotations: ToolAnnotations;
  /** Its result opens the MCP App. */
  opensApp?: true;
  run(input: z.output<Input>, call: ToolCall): Promise<Outcome>;
}

export interface Tool extends Pick<ToolSpec<z.ZodObject>, 'name' | 'description' | 'annotations' | 'opensApp'> {
  group: ToolGroup;
  inputSchema: ListedSchema;
  run(given: unknown, call: ToolCall): Promise<Outcome>;
}

export const READS: ToolAnnotations = { readOnlyHint: true };
export const ACTS: ToolAnnotations = { readOnlyHint: false, destructiveHint: true };

export function listFields(shape: z.ZodRawShape): Record<string, ListedSchema> {
  return toListedSchema(z.object(shape)).properties ?? {};
}

export function defineTool<Input extends z.ZodObject>({ input, listed, run, ...spec }: ToolSpec<Input>): Tool {
  const inputSchema = listed ? { type: 'object', properties: listed } : toListedSchema(input);
  return {
    group: 'core',
    ...spec,
    inputSchema,
    run: async (given, call) => run(parseInput(input, normalizeArguments(given, inputSchema)), call),
  };
}
