import { storable } from './text.ts';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns `undefined` if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Returns a copy in which every string has passed through `change`. `key` is the name of the nearest field. */
export function mapStrings(value: unknown, change: (text: string, key: string) => string, key = ''): unknown {
  if (typeof value === 'string') return change(value, key);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, key));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([name, inner]) => [storable(name), mapStrings(inner, change, name)]);
  return Object.fromEntries(entries);
}
