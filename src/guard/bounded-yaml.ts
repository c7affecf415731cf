import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';

/** This is far above any file of ours, and far below what overflows the stack of the library's recursive composer. */
const MAX_NESTING = 32;

export interface YamlProblem {
  line: number;
  /** The library's message, which may quote the text. */
  message: string;
  code?: Yaml.ErrorCode;
}

export interface ParsedYaml {
  documents: Yaml.Document.Parsed[];
  /** The first fault in the text. The documents may be incomplete if there is one. */
  problem: YamlProblem | undefined;
  lineAt(offset: number): number;
}

/** The library is loaded on first use, because most processes never read YAML. */
export function loadYaml(): typeof Yaml {
  return createRequire(import.meta.url)('yaml');
}

/**
 * Parses YAML or JSON from a user. Every scalar stays text, so that 01234 and 1.10 are kept as they were written.
 * The library's check for repeated keys takes quadratic time, so it runs only if the caller asks for it.
 */
export function parseYaml(text: string, { uniqueKeys = false } = {}): ParsedYaml {
  const { Lexer, LineCounter, Parser } = loadYaml();
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line || 1;
  lineCounter.addNewLine(0);
  const parser = new Parser(lineCounter.addNewLine);
  const tokens: Yaml.CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_NESTING) {
      return { documents: [], problem: { line: lineAt(parser.offset), message: 'is nested too deeply' }, lineAt };
    }
    if (tokens.at(-1)?.type === 'error') break;
  }
  const documents = compose([...tokens, ...parser.end()], uniqueKeys);
  const [error] = documents.flatMap((document) => document.errors);
  return {
    documents,
    problem: error && { line: lineAt(error.pos[0]), message: error.message, code: error.code },
    lineAt,
  };
}

function compose(tokens: Yaml.CST.Token[], uniqueKeys: boolean): Yaml.Document.Parsed[] {
  const composer = new (loadYaml().Composer)({ schema: 'failsafe', uniqueKeys, logLevel: 'error' });
  const { stackTraceLimit } = Error;
  // The composer makes an error of every stray character, and capturing their stack traces would take seconds.
  Error.stackTraceLimit = 0;
  try {
    return [...composer.compose(tokens, true)];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Text that is copied from a chat or a README comes in a Markdown fence. Its lines keep their numbers. */
export function withoutFence(text: string): string {
  const trimmed = text.trimEnd();
  if (!trimmed.trimStart().startsWith('```') || !trimmed.endsWith('\n```')) return text;
  return trimmed.slice(0, -3).replace(/```.*/, '');
}
