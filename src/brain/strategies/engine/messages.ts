import type { LanguageModelV3Content, LanguageModelV3FunctionTool, LanguageModelV3Prompt } from '@ai-sdk/provider';

// A sidecar and the server exchange these as lines of JSON, on descriptor 3. The model is reached only this way, so a
// sidecar is given no key, and needs no network but the browser's socket.

/** The server sends this as its first line. */
export interface Assignment {
  cdpUrl: string;
  task: string;
  /** This text goes into the engine's system prompt. */
  instructions: string;
  maxSteps: number;
  /** What the `output` of the verdict must hold, in words. Absent if the hirer asked for no data. */
  outputWanted?: string;
}

export interface Question {
  type: 'ask';
  id: number;
  /** A `step` counts against `maxSteps`, a `detail` serves a step, and a `verdict` is shown the page first. */
  purpose: 'step' | 'detail' | 'verdict';
  prompt: LanguageModelV3Prompt;
  tools?: LanguageModelV3FunctionTool[];
  /** The name of a tool that must be called. */
  demand?: string;
  /** Asks for one text part, of JSON that matches this. */
  schema?: LanguageModelV3FunctionTool['inputSchema'];
}

/** The server's later lines are replies. If a question cannot be answered, the server ends the sidecar. */
export interface Reply {
  id: number;
  content: LanguageModelV3Content[];
}

export interface DoneMessage {
  type: 'done';
  succeeded: boolean;
  summary: string;
  /** JSON text. */
  output?: string | null;
}

export type Message =
  | { type: 'loaded' }
  | Question
  | { type: 'chose'; thought?: string | null; calls: string }
  | { type: 'did'; outcome: string; error?: string | null }
  | { type: 'ask_human'; reason: string }
  | DoneMessage
  | { type: 'crashed'; error: string };
