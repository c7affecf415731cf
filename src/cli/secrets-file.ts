import type * as Yaml from 'yaml';
import type { z } from 'zod';
import { loadYaml, parseYaml, withoutFence } from '../guard/bounded-yaml.ts';
import { Secrets } from '../protocol/computer-settings.ts';
import { badFile, readUserText } from './user-file.ts';

const SHAPE = 'it must hold {NAME: {value or totp, domains}}';
const QUOTED_OR_COMMENT = /"(\\.|[^"\\])*"|'[^']*'|(?<!\S)#.*/g;

/** Outside of quotes, YAML may take these for part of a name or a password, and report nothing. */
const STRAY_TEXT: [RegExp, string][] = [
  [/[\u00A0\u202F]/, 'has a no-break space. Use a plain one, or put the value in quotes'],
  [/(^|[\s:,{[])[“”„‘’]/, 'has curly quotes. Use straight ones'],
  [/(^|[\s",{[])\/[/*]/, 'has a comment that JSON and YAML do not allow. Remove it, or put the value in quotes'],
];

const SYNTAX_ERRORS: Partial<Record<Yaml.ErrorCode, string>> = {
  TAB_AS_INDENT: 'is indented with a tab. Use spaces',
  DUPLICATE_KEY: 'repeats a name',
};

/** Reads secrets from JSON or YAML. No message quotes the file, because any part of it may be a password. */
export async function readSecretsFile(path: string): Promise<Secrets> {
  const text = withoutFence((await readUserText(path)).replace(/\r\n?/g, '\n'));
  const refuse = (line: number, why: string) => badFile(path, `line ${line} ${why}`);
  for (const [index, line] of text.split('\n').entries()) {
    const unquoted = line.replace(QUOTED_OR_COMMENT, '""');
    for (const [sign, why] of STRAY_TEXT) if (sign.test(unquoted)) throw refuse(index + 1, why);
  }
  const { documents, problem, lineAt } = parseYaml(text, { uniqueKeys: true });
  if (problem) {
    const known = problem.code && SYNTAX_ERRORS[problem.code];
    throw refuse(problem.line, known ?? 'is not valid JSON or YAML. Put a value that has punctuation in quotes');
  }
  const yaml = loadYaml();
  const lineOf = (node: Yaml.Node | undefined): number => lineAt(node?.range?.[0] ?? 0);
  const [document, second] = documents.filter(({ contents }) => yaml.isCollection(contents));
  if (!document) throw badFile(path, SHAPE);
  if (second) throw refuse(lineAt(second.range[0]), 'begins a second document');

  yaml.visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) throw refuse(lineOf(alias), 'has a value that starts with *. Put it in quotes');
    },
    Pair(position, { key, value }) {
      if (!yaml.isScalar(key)) return;
      // YAML reads {value: a,b} as the value "a" and a field "b" that has none.
      if (!value && position !== 0)
        throw refuse(lineOf(key), 'has a comma in a value. Put text in quotes, and a list in [ ]');
      const misreading = key.value === 'value' && yaml.isScalar(value) && findMisreading(value, text);
      if (misreading) throw refuse(lineOf(key), `has a value that ${misreading}`);
    },
  });
  let data: unknown;
  try {
    data = document.toJS();
  } catch {
    throw badFile(path, 'it repeats an alias too often');
  }
  const secrets = Secrets.safeParse(data, { error: describeIssue });
  if (secrets.success) return secrets.data;

  const [issue] = secrets.error.issues;
  const fieldPath = [...(issue?.path ?? []), ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  const node = fieldPath.map((_, depth) => document.getIn(fieldPath.slice(0, depth + 1), true)).findLast(yaml.isNode);
  throw badFile(path, `${SHAPE} (line ${lineOf(node)}: ${issue?.message})`);
}

/** Replaces the schema library's own messages, which speak of types and may quote a field. */
function describeIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.code === 'unrecognized_keys') return 'an unknown field';
  if (issue.code === 'invalid_key') return 'a name must be like SHOP_PASSWORD, with only letters, digits and "_"';
  if (issue.code === 'too_small') return 'the value is empty';
  if (issue.code === 'too_big') return 'the value is too long';
  if (issue.code !== 'invalid_type' || issue.expected === 'string') return 'the value must be text, in quotes';
  return issue.expected === 'array' ? 'domains must be a list, such as [example.com]' : 'the fields are missing';
}

/** Says how YAML would read this password as something other than what its writer may have meant. */
function findMisreading(value: Yaml.Scalar, text: string): string | undefined {
  if (value.anchor || value.tag) return `starts with ${value.anchor ? '&' : '!'}. Put it in quotes`;
  if (value.type !== 'PLAIN') return undefined;
  if (/^[ \t]*#/.test(text.slice(value.range?.[1]))) return 'YAML cuts short at " #". Put it in quotes';
  if (!value.source) return 'is empty';
  return /^(null|~)$/i.test(value.source) ? 'YAML reads as nothing. Put it in quotes' : undefined;
}
