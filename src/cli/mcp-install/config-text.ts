import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../base/json.ts';
import type { Host } from './hosts.ts';
import { putJson, readJson } from './json-text.ts';
import { putToml, readToml } from './toml-text.ts';

const NAME = 'agent-computer';
const BOM = '\uFEFF';
const FORMATS = { json: { parse: readJson, put: putJson }, toml: { parse: readToml, put: putToml } };
/** An entry that has one of these reaches a server over HTTP, and hosts refuse one that has a command too. */
const HTTP_FIELDS = ['url', 'headers', 'http_headers', 'env_http_headers', 'bearer_token_env_var'];

export interface ServerEntry {
  type?: 'stdio';
  command: string;
  args: string[];
  env?: Record<string, string>;
}

type Table = Record<string, unknown>;

function readConfig(text: string, { format, section }: Host): { config: Table; servers: Table } {
  const config = FORMATS[format].parse(text.startsWith(BOM) ? text.slice(1) : text);
  const servers = config[section] ?? {};
  if (!isRecord(servers)) throw new Error(`its "${section}" is not a table of servers`);
  return { config, servers };
}

/** Returns the entry of ours that the file has already. One that a command cannot replace without loss is refused. */
export function readEntry(text: string, host: Host): Table | undefined {
  const entry = readConfig(text, host).servers[NAME];
  if (!isRecord(entry)) return undefined;
  if (!HTTP_FIELDS.some((name) => name in entry)) return entry;
  throw new Error(
    `its "${NAME}" reaches a server over HTTP, and would lose its address and key. Rename or remove that entry`,
  );
}

/** Returns the file's text with our entry in it. Other entries and comments stay, as do the user's own fields of ours. */
export function withEntry(text: string, host: Host, entry: ServerEntry): string {
  if (text.startsWith(BOM)) return BOM + withEntry(text.slice(1), host, entry);
  const { section } = host;
  const { parse, put } = FORMATS[host.format];
  const { config, servers } = readConfig(text, host);
  const earlier = readEntry(text, host);
  const env = entry.env && { ...(isRecord(earlier?.env) && earlier.env), ...entry.env };
  const fields = { ...entry, ...(env && { env }) };
  const merged = { ...earlier, ...fields };
  if (isDeepStrictEqual(earlier, merged)) return text;
  const changed = put(text, [section, NAME], fields);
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
