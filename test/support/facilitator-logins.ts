import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { jwtVerify } from 'jose';

// How Coinbase CDP and PayAI hand out keys and check requests, from their authentication pages and CDP's SDK.

async function readToken(request, publicKey, id, expected) {
  const token = request.headers.authorization?.replace(/^Bearer /, '') ?? '';
  const { payload, protectedHeader } = await jwtVerify(token, publicKey, {
    subject: id,
    typ: 'JWT',
    currentDate: new Date(Date.now()),
    ...expected,
  });
  if (protectedHeader.kid !== id || payload.exp - payload.iat > 120) throw new Error('Not a token of this key.');
  return { ...payload, nonce: protectedHeader.nonce };
}

/** A token is good for one method, host and path. Older keys are ECDSA, in a PEM with its line breaks escaped. */
export function cdpLogin(type) {
  const { publicKey, privateKey } = generateKeyPairSync(type, { namedCurve: 'P-256' });
  const { d, x } = privateKey.export({ format: 'jwk' });
  const secret =
    type === 'ec'
      ? privateKey.export({ format: 'pem', type: 'sec1' }).replaceAll('\n', '\\n')
      : Buffer.concat([d, x].map((part) => Buffer.from(part, 'base64url'))).toString('base64');
  const id = randomUUID();
  return {
    apiKey: { id, secret },
    path: '/platform/v2/x402',
    async admits(request) {
      const expected = { issuer: 'cdp', audience: 'cdp_service', requiredClaims: ['nbf'] };
      const { uris, nonce } = await readToken(request, publicKey, id, expected);
      return !!nonce && uris.includes(`${request.method} ${request.headers.host}${request.url}`);
    },
  };
}

export function payAiLogin() {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const id = randomUUID();
  const expected = { issuer: 'payai-merchant', algorithms: ['EdDSA'], requiredClaims: ['jti'] };
  return {
    apiKey: { id, secret: `payai_sk_${privateKey.export({ format: 'der', type: 'pkcs8' }).toString('base64')}` },
    path: '',
    admits: async (request) => !!(await readToken(request, publicKey, id, expected)),
  };
}
