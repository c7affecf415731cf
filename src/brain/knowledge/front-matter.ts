import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import { parseYaml } from '../../guard/bounded-yaml.ts';

const MAX_MATTER_CHARS = 8000;

export const FENCE = /^---[ \t]*$/;

export function invalidFile(file: string, line: number | undefined, problem: string): AgentComputerError {
  const message = `${file}${line ? `, line ${line}` : ''}: ${problem}`;
  return new AgentComputerError('invalid_request', message, { detail: { field: file, line } });
}

export function splitLines(text: string, file: string): string[] {
  if (text.includes('\0')) throw invalidFile(file, undefined, 'is not UTF-8 text. Save it as UTF-8.');
  return text.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
}

/** Parses the lines between two fences. Names are put in lower case, and `line` is that of the first fence. */
export function parseFrontMatter(lines: string[], file: string, line: number): Record<string, unknown> {
  const text = lines.join('\n').replaceAll('\u00A0', ' ');
  if (text.length > MAX_MATTER_CHARS)
    throw invalidFile(file, line, `front matter holds at most ${MAX_MATTER_CHARS} characters.`);
  const { documents, problem } = parseYaml(text, { uniqueKeys: true });
  if (problem)
    throw invalidFile(file, line + problem.line, `${problem.message}. Put a value that holds ": " in quotes.`);
  let fields: unknown;
  try {
    fields = documents.length === 1 && documents[0]?.toJS({ maxAliasCount: 0 });
  } catch (error) {
    throw invalidFile(file, line, `${messageOf(error)}. Put a value that starts with * in quotes.`);
  }
  if (!isRecord(fields)) throw invalidFile(file, line, 'front matter is lines of "field: value".');
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name.toLowerCase(), value]));
}
