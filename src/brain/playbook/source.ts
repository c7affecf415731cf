import type * as Yaml from 'yaml';
import { AgentComputerError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { loadYaml, parseYaml, withoutFence } from '../../guard/bounded-yaml.ts';
import { isDeeperThan } from '../../guard/json-depth.ts';
import type { PlaybookSource } from '../../protocol/hire.ts';

const MAX_CHARS = 256_000;
/** Each block of steps takes two levels. */
const MAX_DEPTH = 26;
/** Aliases can repeat a node, so the text's length does not bound the result. */
const MAX_NODES = 100_000;
const MAX_EXPANDED_CHARS = 2_000_000;

/** These are the usual reasons why a line does not parse. */
const ADVICE: [RegExp, string][] = [
  [/\u00A0/, 'The line has a no-break space: use a plain one'],
  [/^\s*\/[/*]/, 'A comment starts with #'],
  [/: *\{\{/, 'Put the value in quotes'],
];

export interface Source {
  data: unknown;
  /** Returns the line of a value or of its nearest parent, or undefined if the playbook did not come as text. */
  lineOf(path: PropertyKey[]): number | undefined;
}

export function invalidPlaybook(problem: string, location: { line?: number; step?: number } = {}): AgentComputerError {
  const where = [location.line && `line ${location.line}`, location.step && `step ${location.step}`]
    .filter(Boolean)
    .join(', ');
  const message = `Playbook${where ? ` ${where}` : ''}: ${clip(problem, 500).replace(/\.$/, '')}.`;
  return new AgentComputerError('invalid_playbook', message, { detail: { field: 'playbook', ...location } });
}

export function readSource(source: PlaybookSource): Source {
  if (typeof source !== 'string' && isDeeperThan(source, MAX_DEPTH)) throw invalidPlaybook('is nested too deeply');
  const length = typeof source === 'string' ? source.length : JSON.stringify(source).length;
  if (length > MAX_CHARS) throw invalidPlaybook(`is longer than ${MAX_CHARS} characters`);
  return typeof source === 'string' ? readText(source) : { data: source, lineOf: () => undefined };
}

function readText(raw: string): Source {
  if (raw.includes('\0')) throw invalidPlaybook('is not UTF-8 text. Save the file as UTF-8');
  const yaml = loadYaml();
  const text = withoutFence(raw.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
  const { documents, problem, lineAt } = parseYaml(text);
  if (problem) {
    const { line, message } = problem;
    const advice = ADVICE.find(([sign]) => sign.test(text.split('\n')[line - 1] ?? ''))?.[1];
    throw invalidPlaybook(advice ? `${message}. ${advice}` : message, { line });
  }
  const [document, second] = documents.filter(({ contents }) => yaml.isCollection(contents));
  if (second) throw invalidPlaybook('a file holds one playbook', { line: lineAt(second.range[0]) });

  const lines = new Map<string, number>();
  const anchors = new Map<string, Yaml.ParsedNode>();
  let nodes = 0;
  let chars = 0;

  function read(node: Yaml.ParsedNode | null, path: string[]): unknown {
    if (!node) return null;
    const line = lineAt(node.range[0]);
    if (!lines.has(keyOf(path))) lines.set(keyOf(path), line);
    if (path.length > MAX_DEPTH) throw invalidPlaybook('is nested too deeply', { line });
    if (++nodes > MAX_NODES || chars > MAX_EXPANDED_CHARS) throw invalidPlaybook('is too large', { line });
    if (yaml.isAlias(node)) {
      const original = anchors.get(node.source);
      if (!original) throw invalidPlaybook(`*${node.source} names no anchor. Put the value in quotes`, { line });
      return read(original, path);
    }
    if (node.anchor) anchors.set(node.anchor, node);
    if (node.tag?.startsWith('!')) throw invalidPlaybook('put a value that starts with ! in quotes', { line });
    if (yaml.isScalar(node)) {
      chars += node.source.length;
      // "Room #4" would be typed as "Room".
      if (node.type === 'PLAIN' && /^ +#\d/.test(text.slice(node.range[1], node.range[1] + 8))) {
        throw invalidPlaybook('YAML takes " #" for a comment. Put the value in quotes', { line });
      }
      return node.type === 'PLAIN' && /^(null|~|)$/i.test(node.source) ? null : node.source;
    }
    if (yaml.isSeq(node)) return node.items.map((item, index) => read(item, [...path, String(index)]));

    // To YAML, a bare {{name}} is a map inside a map.
    const written = text.slice(node.range[0], node.range[1]);
    if (/^\{\{[\w .-]+\}\}$/.test(written)) return written;
    const fields = new Map<string, unknown>();
    const seen = new Set<string>();
    for (const { key, value } of node.items) {
      const keyLine = key?.range ? lineAt(key.range[0]) : line;
      if (!yaml.isScalar(key)) throw invalidPlaybook('a field needs a plain name', { line: keyLine });
      const name = key.source.trim();
      const folded = path.at(-1)?.toLowerCase() === 'params' ? name : name.toLowerCase();
      if (seen.has(folded)) throw invalidPlaybook(`${name} is given twice. Is a "-" missing?`, { line: keyLine });
      seen.add(folded);
      lines.set(keyOf([...path, name]), keyLine);
      fields.set(name, read(value, [...path, name]));
    }
    return Object.fromEntries(fields);
  }

  return {
    data: read(document?.contents ?? null, []),
    lineOf(path) {
      const around = path.map((_, index) => lines.get(keyOf(path.slice(0, index + 1))));
      return around.findLast((line) => line !== undefined) ?? lines.get('') ?? 1;
    },
  };
}

function keyOf(path: PropertyKey[]): string {
  return path.map(String).join('\n').toLowerCase();
}
