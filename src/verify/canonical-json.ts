import canonicalize from 'canonicalize';

/** RFC 8785: the one spelling of a value that is hashed and signed. */
export function canonicalJson(value: unknown): string {
  return canonicalize(value) ?? 'null';
}
