import { AgentComputerError } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import { clip, comparable } from '../../base/text.ts';
import type { RunContext } from '../run-context.ts';
import type { FindValue } from './filling.ts';
import type { ReadyStep, Values } from './params.ts';

/** What loops collect goes into the result, which is signed and sent in one piece. */
const MAX_COLLECTED_CHARS = 2_000_000;

export function faultAtRun(problem: string): AgentComputerError {
  return new AgentComputerError('invalid_playbook', problem);
}

/** What a run has read from pages, documents, people and models. All of it is data. */
export class KeptValues {
  readonly #values = new Map<string, unknown>();
  /** The words that a person replied, by the name that their `ask_human` step gave. */
  readonly #replies = new Map<string, string>();
  readonly #collected = new Map<string, unknown[]>();
  readonly #partial = new Set<string>();
  #collectedChars = 0;

  /** Rows that went into a file come back only in part. */
  notePartial(name: string): void {
    this.#partial.add(name);
  }

  getList(name: string): unknown {
    if (this.#partial.has(name)) throw faultAtRun(`only the first rows of ${name} were kept. Read them with no file`);
    return this.#values.get(name);
  }

  setItem(name: string, item: unknown): void {
    this.#values.set(name, item);
  }

  /** Inside a loop the output collects every round's value, while later steps see the latest. Null is a value that was not there. */
  keep(name: string, value: unknown, run: RunContext, isInLoop: boolean): void {
    this.#values.set(name, value ?? '');
    if (typeof value === 'string') run.log('notice', `Read ${name}: ${clip(value, 200)}`);
    if (!isInLoop) {
      if (value !== null) run.progress.extracted.set(name, value);
      return;
    }
    this.#collectedChars += JSON.stringify(value).length;
    if (this.#collectedChars > MAX_COLLECTED_CHARS)
      throw faultAtRun(`its loops have read more than ${MAX_COLLECTED_CHARS} characters`);
    const all = this.#collected.get(name) ?? [];
    for (const each of Array.isArray(value) ? value : [value]) all.push(each);
    this.#collected.set(name, all);
    run.progress.extracted.set(name, all);
  }

  /** A reply that is secret has become a secret of that name. */
  keepReply(name: string, text: string | undefined, run: RunContext): void {
    this.#replies.delete(name);
    if (!text) return;
    this.#replies.set(name, text);
    run.progress.extracted.set(name, text);
  }

  /** Returns the way to look up a step's placeholders. It throws for one that stands for nothing. */
  finderFor({ secrets }: ReadyStep, params: Values, run: RunContext): FindValue {
    return (name, column) => {
      if (column !== undefined)
        return this.#values.has(name) ? asData(cellOf(this.#values.get(name), name, column)) : undefined;
      const param = params.get(name);
      if (param) return param;
      const value = secrets.includes(name) ? this.#replies.get(name) : this.#values.get(name);
      if (this.#replies.get(name) === undefined && run.driver.secretNames().includes(name)) return undefined;
      if (typeof value === 'string') return asData(value);
      if (isRecord(value))
        throw faultAtRun(`{{${name}}} is a row. Name one of its columns: ${Object.keys(value).join(', ')}`);
      if (!secrets.includes(name))
        throw faultAtRun(`{{${name}}} has no value, since the step that reads it did not run`);
      throw faultAtRun(`{{${name}}} is neither a parameter nor a secret. Give it as one`);
    };
  }
}

function asData(text: string): { text: string; isData: true } {
  return { text, isData: true };
}

function cellOf(row: unknown, name: string, column: string): string {
  const cells = isRecord(row) ? Object.entries(row) : [];
  const cell = cells.find(([key]) => key === column) ?? cells.find(([key]) => comparable(key) === comparable(column));
  if (cell) return String(cell[1]);
  const has = cells.length > 0 ? `It has: ${cells.map(([key]) => key).join(', ')}` : 'It is a plain text';
  throw faultAtRun(`{{${name}}} has no column ${column}. ${has}`);
}
