import canonicalize from 'canonicalize';

/** Returns the RFC 8785 form of a value, which is the one that is hashed and signed. */
export function canonicalJson(value: unknown): string {
  return canonicalize(value) ?? 'null';
}
