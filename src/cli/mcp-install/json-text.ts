import { isDeepStrictEqual } from 'node:util';
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { isRecord } from '../../base/json.ts';

type Table = Record<string, unknown>;
type Change = [path: JSONPath, value: unknown];

export function readJson(text: string): Table {
  const errors: ParseError[] = [];
  const config = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first)
    throw new Error(
      `line ${text.slice(0, first.offset).split('\n').length} is not JSON (${printParseErrorCode(first.error)})`,
    );
  if (config !== undefined && !isRecord(config)) throw new Error('it does not hold a JSON object');
  return structuredClone(config ?? {});
}

/** Sets fields of the object at `path`. Only the values that differ are written, so the comments around them stay. */
export function putJson(text: string, [section, name]: [string, string], fields: Table): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length };
  let changed = text.trim() ? text : '{}\n';
  for (const [path, value] of findChanges([section], readJson(text)[section], { [name]: fields })) {
    // A field that is added last would come between its neighbour and that one's comment.
    const place = path.length > 1 && { getInsertionIndex: () => 0 };
    changed = applyEdits(changed, modify(changed, path, value, { formattingOptions, ...place }));
  }
  if (countComments(changed) < countComments(text)) throw new Error(`a comment in its "${name}" would be lost`);
  return changed;
}

function findChanges(path: JSONPath, old: unknown, wanted: unknown): Change[] {
  if (isDeepStrictEqual(old, wanted)) return [];
  if (isRecord(old) && isRecord(wanted))
    return Object.entries(wanted).flatMap(([key, value]) => findChanges([...path, key], old[key], value));
  if (Array.isArray(old) && Array.isArray(wanted) && old.length <= wanted.length)
    return wanted.flatMap((value, index) => findChanges([...path, index], old[index], value));
  return [[path, wanted]];
}

function countComments(text: string): number {
  let count = 0;
  visit(text, { onComment: () => void count++ });
  return count;
}
