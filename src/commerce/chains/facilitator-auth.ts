import { createPrivateKey, type KeyObject, randomBytes, randomUUID } from 'node:crypto';
import { SignJWT } from 'jose';
import { AgentComputerError } from '../../base/errors.ts';
import type { FacilitatorSettings } from '../chain-settings.ts';

const LIFETIME_S = 120;
/** PKCS#8 puts these bytes before an Ed25519 seed. */
const ED25519_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** Returns the bearer token for one request, if the facilitator needs one. */
export type TokenSource = (method: 'GET' | 'POST', url: URL) => Promise<string | undefined>;

const fromPkcs8 = (key: Buffer): KeyObject => createPrivateKey({ key, format: 'der', type: 'pkcs8' });

/** The two services write their secrets in different forms, so the secret says whose it is. */
function parseSecret(secret: string): { service: 'cdp' | 'payai'; key: KeyObject } {
  // A PEM that was copied out of Coinbase's JSON file has its line breaks escaped.
  if (secret.includes('-----BEGIN')) return { service: 'cdp', key: createPrivateKey(secret.replaceAll('\\n', '\n')) };
  const bytes = Buffer.from(secret.replace(/^payai_sk_/, ''), 'base64');
  // Coinbase gives a seed and then its public key.
  if (bytes.length === 64)
    return { service: 'cdp', key: fromPkcs8(Buffer.concat([ED25519_PREFIX, bytes.subarray(0, 32)])) };
  return { service: 'payai', key: fromPkcs8(bytes) };
}

function readSecret(secret: string): ReturnType<typeof parseSecret> & { alg: string } {
  try {
    const { service, key } = parseSecret(secret);
    if (key.asymmetricKeyType === 'ed25519') return { service, key, alg: 'EdDSA' };
    if (service === 'cdp' && key.asymmetricKeyDetails?.namedCurve === 'prime256v1')
      return { service, key, alg: 'ES256' };
  } catch {
    // The error below says what is expected, which the library's does not.
  }
  const message =
    "The facilitator's key secret is neither Coinbase CDP's nor PayAI's: give it as their portal shows it.";
  throw new AgentComputerError('invalid_setting', message);
}

export function createTokenSource({ token, apiKey }: FacilitatorSettings): TokenSource {
  if (!apiKey) return async () => token;
  const { service, key, alg } = readSecret(apiKey.secret);
  return (method, url) => {
    const nowS = Math.floor(Date.now() / 1000);
    const header = { alg, typ: 'JWT', kid: apiKey.id };
    const claims = { sub: apiKey.id, iat: nowS, exp: nowS + LIFETIME_S };
    if (service === 'payai') {
      return new SignJWT({ ...claims, iss: 'payai-merchant', jti: randomUUID() }).setProtectedHeader(header).sign(key);
    }
    const scope = { iss: 'cdp', aud: ['cdp_service'], nbf: nowS, uris: [`${method} ${url.host}${url.pathname}`] };
    const nonce = randomBytes(16).toString('hex');
    return new SignJWT({ ...claims, ...scope }).setProtectedHeader({ ...header, nonce }).sign(key);
  };
}
