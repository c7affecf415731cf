import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'smol-toml';
import { isRecord } from '../../base/json.ts';

// No TOML library keeps comments, so a file is cut into its statements, and only those that change are written anew.

type Table = Record<string, unknown>;

/** A header, a field or a blank line, up to the end of its last line. */
interface Statement {
  text: string;
  comments: string[];
}

/** Matches strings of the four kinds, comments, brackets and the ends of lines. */
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\r\n]*|[[\]{}\n]/g;

/** The clone gives every table the usual prototype, so that tables compare by their contents alone. */
export const readToml = (text: string): Table => structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }));

/** Sets fields of the table at `path`, which is added at the end if the file has no header for it. */
export function putToml(text: string, [section, name]: [string, string], fields: Table): string {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const ended = !text || text.endsWith('\n') ? text : text + eol;
  const statements = splitStatements(ended);
  if (findHeader(statements, [section, name]) < 0) {
    const added = `${text.trim() && '\n'}${stringify({ [section]: { [name]: fields } }).trim()}\n`;
    return ended + added.replaceAll('\n', eol);
  }
  setFields(statements, [section, name], fields, eol);
  return statements.map((statement) => statement.text).join('');
}

function splitStatements(text: string): Statement[] {
  const statements: Statement[] = [];
  let [start, depth] = [0, 0];
  let comments: string[] = [];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token.startsWith('#')) comments.push(token);
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (token !== '\n' || depth > 0) continue;
    statements.push({ text: text.slice(start, index + 1), comments });
    [start, comments] = [index + 1, []];
  }
  return statements;
}

const isHeader = ({ text }: Statement): boolean => /^\s*\[/.test(text);

function findHeader(statements: Statement[], path: string[]): number {
  const alone = path.reduceRight<Table>((inner, key) => ({ [key]: inner }), {});
  return statements.findIndex((each) => isHeader(each) && isDeepStrictEqual(readToml(each.text), alone));
}

function setFields(statements: Statement[], path: string[], fields: Table, eol: string): void {
  for (const [key, value] of Object.entries(fields)) {
    if (isRecord(value) && findHeader(statements, [...path, key]) >= 0) {
      setFields(statements, [...path, key], value, eol);
      continue;
    }
    const first = findHeader(statements, path) + 1;
    const next = statements.findIndex((each, index) => index >= first && isHeader(each));
    const old = statements.slice(first, next < 0 ? undefined : next).find(({ text }) => key in readToml(text));
    if (!old) statements.splice(first, 0, { text: writeField(key, value) + eol, comments: [] });
    else if (!isDeepStrictEqual(readToml(old.text)[key], value)) old.text = rewrite(old, writeField(key, value), eol);
  }
}

function writeField(key: string, value: unknown): string {
  if (!isRecord(value)) return stringify({ [key]: value }).trim();
  const inner = Object.entries(value).map((field) => writeField(...field));
  return `${key} = { ${inner.join(', ')} }`;
}

/** The comment after a value stays there, and those inside a list of several lines move above it. */
function rewrite({ text, comments }: Statement, field: string, eol: string): string {
  const last = comments.at(-1);
  const isTrailed = last !== undefined && text.trimEnd().endsWith(last.trimEnd());
  const indent = /^[ \t]*/.exec(text)?.[0];
  const lines = isTrailed ? [...comments.slice(0, -1), `${field} ${last}`] : [...comments, field];
  return lines.map((line) => indent + line + eol).join('');
}
