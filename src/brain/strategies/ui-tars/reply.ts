export const MAX_REPLY_CHARS = 100_000;
const MAX_CALLS = 10;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '\\': '\\', "'": "'", '"': '"' };

export interface TarsCall {
  name: string;
  args: Record<string, string>;
}

export type TarsReply = { thought: string } & ({ calls: TarsCall[] } | { problem: string });

class Cursor {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** `pattern` must be sticky. */
  peek(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    return pattern.exec(this.#text);
  }

  take(pattern: RegExp): RegExpExecArray | null {
    const match = this.peek(pattern);
    this.#at += match?.[0].length ?? 0;
    return match;
  }
}

const CALL_START = /\s*([a-z_]+)\(/y;
const ARGUMENT_START = /\s*(?:,\s*)?([a-z_]+) *= *(['"])/y;
const CALL_END = /\s*(?:,\s*)?\)/y;
const PIECE = /\\[\s\S]|[\s\S]/y;
/** Models leave quotes inside text unescaped, so a quote closes only where the call, or the argument, can end. */
const AFTER_TEXT = / *\) *(?:$|\n\s*(?:$|[a-z_]+\())/y;
const AFTER_ARGUMENT = /\s*[,)]/y;

function readString(cursor: Cursor, quote: string, isText: boolean): string | undefined {
  let value = '';
  for (let piece = cursor.take(PIECE)?.[0]; piece; piece = cursor.take(PIECE)?.[0]) {
    if (piece === quote && cursor.peek(isText ? AFTER_TEXT : AFTER_ARGUMENT)) return value;
    value += piece.length === 2 ? (ESCAPES[piece.charAt(1)] ?? piece) : piece;
  }
  return undefined;
}

function readCall(cursor: Cursor): TarsCall | undefined {
  const name = cursor.take(CALL_START)?.[1];
  if (!name) return undefined;
  const args = new Map<string, string>();
  for (let start = cursor.take(ARGUMENT_START); start; start = cursor.take(ARGUMENT_START)) {
    const [, key = '', quote = ''] = start;
    const value = readString(cursor, quote, key === 'content');
    if (value === undefined) return undefined;
    args.set(key, value);
  }
  return cursor.take(CALL_END) ? { name, args: Object.fromEntries(args) } : undefined;
}

/** Reads `Thought: ...` and `Action: name(key='value')`. Never throws. */
export function parseReply(text: string): TarsReply {
  if (text.length > MAX_REPLY_CHARS) return { thought: '', problem: 'The reply is too long.' };
  const marker = /^[ \t]*Action[:：]/m.exec(text) ?? /Action[:：]/.exec(text);
  const thought = text
    .slice(0, marker?.index)
    .replace(/^\s*Thought[:：]/, '')
    .trim();
  if (!marker) return { thought, problem: 'The reply has no "Action:" line.' };

  const actions = text.slice(marker.index + marker[0].length).trimEnd();
  const cursor = new Cursor(actions.replace(/\n```$/, ''));
  const calls: TarsCall[] = [];
  do {
    const call = readCall(cursor);
    if (!call) return { thought, problem: "The action is not of the form name(key='value')." };
    if (calls.push(call) > MAX_CALLS) return { thought, problem: `A reply holds at most ${MAX_CALLS} actions.` };
  } while (!cursor.peek(/\s*$/y));
  return { thought, calls };
}
