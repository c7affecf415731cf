import { isRecord, parseJson } from '../../base/json.ts';

const MAX_DEPTH = 8;
const MAX_PROBLEMS = 3;
const MAX_CHARS = 4000;
/** `metadata.raw` comes first, since there OpenRouter passes on the words of the provider behind it. */
const FIELDS = ['metadata', 'raw', 'error', 'message', 'Message', 'detail', 'msg'];

/** Finds the explanation in the body of an error, which every provider shapes in its own way. */
export function readProviderWords(body: string): string | undefined {
  const words = findWords(body, 0);
  return words?.replace(/\s+/g, ' ').trim().slice(0, MAX_CHARS) || undefined;
}

function findWords(value: unknown, depth: number): string | undefined {
  if (depth > MAX_DEPTH) return undefined;
  if (typeof value === 'string') {
    const inner = parseJson(value);
    if (typeof inner === 'object') return findWords(inner, depth + 1);
    // A proxy answers with a page, whose title says all that it knows.
    return /^\s*</.test(value) ? /<title>([^<]*)/i.exec(value)?.[1] : value;
  }
  if (Array.isArray(value)) {
    const problems = value.slice(0, MAX_PROBLEMS).flatMap((item) => findWords(item, depth + 1) || []);
    return problems.join('; ');
  }
  if (!isRecord(value)) return undefined;
  for (const field of FIELDS) {
    const words = findWords(value[field], depth + 1);
    // Servers in Python name the faulty field apart from what is wrong with it.
    if (words) return Array.isArray(value.loc) ? `${value.loc.filter(isPathStep).join('.')}: ${words}` : words;
  }
  return undefined;
}

function isPathStep(step: unknown): boolean {
  return typeof step === 'string' || typeof step === 'number';
}
