import { loadYaml } from '../../guard/bounded-yaml.ts';
import { invalidInput } from '../../protocol/fields.ts';
import { MemoryNote } from '../../protocol/knowledge.ts';
import { FENCE, invalidFile, parseFrontMatter, splitLines } from './front-matter.ts';

const FILE = 'memories';
const FIELD = /^\s*["']?(name|type|description)["']?\s*:/i;
/** A horizontal rule in a body is written with a backslash before it, so that it is never taken for a fence. */
const RULE = /^\\*---[ \t]*$/;

export function formatMemories(notes: MemoryNote[]): string {
  const blocks = notes.map(({ name, type, description, body }) => {
    const matter = loadYaml().stringify(
      { name, type, description },
      { lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' },
    );
    const lines = body.split('\n').map((line) => (RULE.test(line) ? `\\${line}` : line));
    return `---\n${matter}---\n${lines.join('\n')}\n`;
  });
  return blocks.join('\n');
}

/** Finds the two fences of each note. A rule that no fields follow is part of a body. */
function findFences(lines: string[]): [number, number][] {
  const rules = lines.flatMap((line, index) => (FENCE.test(line) ? [index] : []));
  const pairs: [number, number][] = [];
  for (let at = 0; at < rules.length; at++) {
    const [open = 0, close] = [rules[at], rules[at + 1]];
    if (!lines.slice(open + 1, close).some((line) => FIELD.test(line))) continue;
    if (close === undefined) throw invalidFile(FILE, open + 1, 'this front matter has no closing "---".');
    pairs.push([open, close]);
    at++;
  }
  return pairs;
}

/** Reads notes, each with front matter and then its body. Throws `invalid_request`, with the line. */
export function parseMemories(text: string): MemoryNote[] {
  const lines = splitLines(text, FILE);
  const pairs = findFences(lines);
  const stray = lines.slice(0, pairs[0]?.[0]).findIndex((line) => line.trim() !== '');
  if (stray !== -1) throw invalidFile(FILE, stray + 1, 'a note starts with "---", then its name and type, then "---".');
  const names = new Set<string>();
  return pairs.map(([open, close], index) => {
    const { type, description, ...fields } = parseFrontMatter(lines.slice(open + 1, close), FILE, open + 1);
    const body = lines
      .slice(close + 1, pairs[index + 1]?.[0])
      .map((line) => (RULE.test(line) ? line.replace(/^\\/, '') : line));
    const note = MemoryNote.safeParse({
      ...fields,
      type: String(type).toLowerCase(),
      description: description || undefined,
      body: body.join('\n'),
    });
    if (!note.success) throw invalidFile(FILE, open + 1, invalidInput(note.error).message);
    const key = note.data.name.toLowerCase();
    if (names.has(key)) throw invalidFile(FILE, open + 1, `a second note is named "${note.data.name}".`);
    names.add(key);
    return note.data;
  });
}
