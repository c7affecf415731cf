import { VerificationError } from './verification-error.ts';

export interface Jwks {
  keys: { kid?: string; kty?: string; crv?: string; x?: string }[];
}

/** Returns the payload of a compact EdDSA JWS that one of these keys signed. */
export async function verifyJws(jws: string, jwks: Jwks): Promise<{ kid: string; payload: string }> {
  const [header, payload, signature, ...rest] = jws.split('.');
  if (!header || !payload || !signature || rest.length > 0) throw new VerificationError('This is not a compact JWS.');
  const kid = parseKeyId(header);
  const jwk = jwks.keys.find((key) => key.kid === kid && key.crv === 'Ed25519');
  if (!jwk) throw new VerificationError(`It was signed by key ${JSON.stringify(kid)}, which is not in this key set.`);
  const key = await crypto.subtle.importKey('raw', decode(jwk.x ?? ''), 'Ed25519', false, ['verify']).catch(() => {
    throw new VerificationError(`Key ${JSON.stringify(kid)} is not a valid Ed25519 key.`);
  });
  const signed = new TextEncoder().encode(`${header}.${payload}`);
  if (!(await crypto.subtle.verify('Ed25519', key, decode(signature), signed))) {
    throw new VerificationError('The signature does not match: it was changed after signing.');
  }
  return { kid, payload: new TextDecoder().decode(decode(payload)) };
}

function parseKeyId(header: string): string {
  try {
    const { alg, kid, crit } = JSON.parse(new TextDecoder().decode(decode(header)));
    if (alg === 'EdDSA' && typeof kid === 'string' && crit === undefined) return kid;
  } catch {
    // A header that cannot be parsed is refused below, like any other invalid header.
  }
  throw new VerificationError('The JWS header must name the algorithm EdDSA and a key id.');
}

function decode(text: string): Uint8Array<ArrayBuffer> {
  if (/^[\w-]*$/.test(text) && text.length % 4 !== 1) {
    const base64 = text.replaceAll('-', '+').replaceAll('_', '/');
    const binary = atob(base64);
    // The last character has spare bits. Without this check, several spellings of one signature would pass.
    if (btoa(binary).replace(/=+$/, '') === base64) return Uint8Array.from(binary, (byte) => byte.charCodeAt(0));
  }
  throw new VerificationError('The JWS or its key is not valid base64url.');
}
