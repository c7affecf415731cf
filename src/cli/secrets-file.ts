import type * as Yaml from 'yaml';
import { loadYaml, parseYaml } from '../guard/bounded-yaml.ts';
import { Secrets } from '../protocol/computer-settings.ts';
import { badFile, readUserText } from './user-file.ts';

const SHAPE = 'it must hold {NAME: {value or totp, domains}}';

/** Reads secrets from JSON or YAML. No message quotes the file, because any part of it may be a password. */
export async function readSecretsFile(path: string): Promise<Secrets> {
  const text = (await readUserText(path)).replace(/\r\n?/g, '\n');
  const { documents, problem, lineAt } = parseYaml(text, { uniqueKeys: true });
  const refuse = (line: number, why: string) => badFile(path, `line ${line} ${why}`);
  if (problem) throw refuse(problem.line, 'is not valid JSON or YAML. Put a value that has punctuation in quotes');
  const yaml = loadYaml();
  const [document, second] = documents.filter(({ contents }) => yaml.isCollection(contents));
  if (!document) throw badFile(path, text.trim() ? SHAPE : 'it is empty');
  if (second) throw refuse(lineAt(second.range[0]), 'begins a second document');

  yaml.visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      throw refuse(lineAt(alias.range?.[0] ?? 0), 'has a value that starts with *. Put it in quotes');
    },
    Pair(_, { key, value }) {
      if (!yaml.isScalar(key) || key.value !== 'value' || !yaml.isScalar(value)) return;
      const misreading = findMisreading(value, text);
      if (misreading) throw refuse(lineAt(key.range?.[0] ?? 0), `has a value that ${misreading}. Put it in quotes`);
    },
  });
  let data: unknown;
  try {
    data = document.toJS();
  } catch {
    throw badFile(path, 'it repeats an alias too often');
  }
  const secrets = Secrets.safeParse(data);
  if (secrets.success) return secrets.data;

  const [issue] = secrets.error.issues;
  const fieldPath = [...(issue?.path ?? []), ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  const node = fieldPath.map((_, depth) => document.getIn(fieldPath.slice(0, depth + 1), true)).findLast(yaml.isNode);
  const why = issue?.code === 'unrecognized_keys' ? 'an unknown field' : issue?.message;
  throw badFile(path, `${SHAPE} (line ${lineAt(node?.range?.[0] ?? 0)}: ${why})`);
}

/** Says how YAML would read this password as something other than what its writer may have meant. */
function findMisreading(value: Yaml.Scalar, text: string): string | undefined {
  if (value.anchor) return 'starts with &';
  if (value.tag) return 'starts with !';
  if (value.type !== 'PLAIN') return undefined;
  if (/^(null|~|)$/i.test(value.source ?? '')) return 'YAML reads as nothing';
  return /^[ \t]+#/.test(text.slice(value.range?.[1])) ? 'YAML cuts short at " #"' : undefined;
}
