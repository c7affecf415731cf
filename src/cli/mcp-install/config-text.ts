import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify, type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import { isRecord } from '../../base/json.ts';
import type { Host } from './hosts.ts';

const NAME = 'agent-computer';
/** An entry that had these reached a server over HTTP, and hosts refuse one that has a command too. */
const HTTP_FIELDS = ['type', 'url', 'headers', 'http_headers', 'env_http_headers', 'bearer_token_env_var'];

export interface ServerEntry {
  type?: 'stdio';
  command: string;
  args: string[];
  env?: Record<string, string>;
}

type Table = Record<string, unknown>;

/** Returns the file's text with our entry in it. Other entries and comments stay, as do the user's own fields of ours. */
export function withEntry(text: string, { format, section }: Host, entry: ServerEntry): string {
  const { parse, put } = format === 'toml' ? { parse: readToml, put: putToml } : { parse: readJson, put: putJson };
  const config = parse(text);
  const servers = config[section] ?? {};
  if (!isRecord(servers)) throw new Error(`its "${section}" is not a table of servers`);
  const merged = merge(servers[NAME], entry);
  if (isDeepStrictEqual(servers[NAME], merged)) return text;
  const changed = put(text, section, merged);
  if (readsAs(changed, parse, { ...config, [section]: { ...servers, [NAME]: merged } })) return changed;
  throw new Error(`its "${section}" is written in a way that cannot be edited safely`);
}

function readsAs(text: string, parse: (text: string) => Table, expected: Table): boolean {
  try {
    return isDeepStrictEqual(parse(text), expected);
  } catch {
    // The edit broke the file, which is all that the caller needs to know.
    return false;
  }
}

function merge(earlier: unknown, entry: ServerEntry): Table {
  const fields = Object.entries(isRecord(earlier) ? earlier : {});
  const kept = Object.fromEntries(fields.filter(([name]) => !HTTP_FIELDS.includes(name)));
  const env = { ...(isRecord(kept.env) && kept.env), ...entry.env };
  return { ...kept, ...entry, ...(Object.keys(env).length > 0 && { env }) };
}

function readJson(text: string): Table {
  const errors: ParseError[] = [];
  const config = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first)
    throw new Error(
      `line ${text.slice(0, first.offset).split('\n').length} is not JSON (${printParseErrorCode(first.error)})`,
    );
  if (config !== undefined && !isRecord(config)) throw new Error('it does not hold a JSON object');
  return structuredClone(config ?? {});
}

function putJson(text: string, section: string, entry: Table): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length };
  const start = text.trim() ? text : '{}\n';
  return applyEdits(start, modify(start, [section, NAME], entry, { formattingOptions }));
}

/** The clone gives every table the usual prototype, so that tables compare by their contents alone. */
const readToml = (text: string): Table => structuredClone(parseToml(text, { integersAsBigInt: 'asNeeded' }));

/** No TOML library keeps comments, so our tables are cut out of the text and written anew at its end. */
function putToml(text: string, section: string, entry: Table): string {
  const ourHeader = new RegExp(`^\\s*\\[\\s*${section}\\s*\\.\\s*(["']?)${NAME}\\1\\s*[.\\]]`);
  let isOurs = false;
  const kept = text.split('\n').filter((line) => {
    if (/^\s*\[/.test(line)) isOurs = ourHeader.test(line);
    return !isOurs || /^\s*#/.test(line);
  });
  const ours = stringifyToml({ [section]: { [NAME]: entry } });
  return `${[kept.join('\n').trimEnd(), ours.trim()].filter(Boolean).join('\n\n')}\n`;
}
