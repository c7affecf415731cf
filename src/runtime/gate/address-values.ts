import querystring from 'node:querystring';
import { REDACTED, trimEndPunctuation } from '../../guard/redact-addresses.ts';
import { comparable } from '../browser/observation/wording.ts';

/** A shorter value, such as a page number, also occurs by chance, so it counts only together with its name. */
const MIN_DISTINCTIVE_CHARS = 4;
const MAX_NESTING = 3;
const PARAMETER = /(?<=[?&#;])([^\s=?&#;"<>]{1,100}=)([^\s&#"<>]+)/g;
const PATH_SEGMENT = /(?<=[^\s/]\/)[^\s/?&#"<>]+/g;

/** Lists the values of an address's parameters, and of any query that one of them holds, ready to be compared. */
export function listParameterValues(address: string, nesting = MAX_NESTING): string[] {
  return [...new URLSearchParams(address.replaceAll('#', '&'))].flatMap(([name, value]) => {
    if (value === '') return [];
    const own = value.length < MIN_DISTINCTIVE_CHARS ? `${name.split(/[?;]/).at(-1)}=${value}` : value;
    return [comparable(own), ...(nesting > 0 ? listParameterValues(value, nesting - 1) : [])];
  });
}

export function listPathSegments(address: string): string[] {
  return (address.match(PATH_SEGMENT) ?? []).map(decodeSegment);
}

/** Redacts each parameter and path segment in a text that carries one of the values, however it is encoded. */
export function redactValues(text: string, values: ReadonlySet<string>): string {
  const carries = (value: string): boolean => [value, ...value.split(/[^\p{L}\d]+/u)].some((part) => values.has(part));
  const redactIf = (found: string, isPrivate: (spelling: string) => boolean): string => {
    const trimmed = trimEndPunctuation(found);
    if (isPrivate(trimmed)) return REDACTED + found.slice(trimmed.length);
    return isPrivate(found) ? REDACTED : found;
  };
  return text
    .replace(
      PARAMETER,
      (_, name, value) => name + redactIf(value, (it) => listParameterValues(name + it).some(carries)),
    )
    .replace(PATH_SEGMENT, (segment) => redactIf(segment, (it) => values.has(decodeSegment(it))));
}

function decodeSegment(segment: string): string {
  return comparable(querystring.unescape(segment));
}
