import { createHash, createPrivateKey, createPublicKey, type KeyObject, randomBytes, sign } from 'node:crypto';
import { component, createSignatureSync, type SignatureComponent, type SignatureMessage } from 'http-message-sig';
import { invalidField } from '../base/errors.ts';

const LABEL = 'agent';
/** A verifier refuses a signature from its future, and its clock may be a little behind. */
const BACKDATE_S = 10;
const REQUEST_LIFE_S = 120;
const DIRECTORY_LIFE_S = 3600;
/** Cloudflare's library takes no other length. */
const NONCE_BYTES = 64;

/** Signs as one agent, by Web Bot Auth: HTTP message signatures (RFC 9421) with an Ed25519 key. */
export class RequestSigner {
  /** The JWK thumbprint of the key. */
  readonly keyId: string;
  readonly directory: string;
  readonly #key: KeyObject;
  readonly #publicJwk: object;

  /** `key` is an Ed25519 private key in PEM, and `directory` is the URL at which sites find its public half. */
  constructor({ key, directory }: { key: string; directory: string }) {
    if (!URL.canParse(directory) || !/^https?:/.test(directory)) throw invalidField('directory', 'must be a web URL.');
    this.directory = new URL(directory).href;
    this.#key = readKey(key);
    const { crv, kty, x } = createPublicKey(this.#key).export({ format: 'jwk' });
    this.#publicJwk = { crv, kty, x };
    this.keyId = createHash('sha256').update(JSON.stringify(this.#publicJwk)).digest('base64url');
  }

  /** Returns the headers to add to a request. They hold for only that host, port, method and path. */
  signRequest(method: string, url: URL): Record<string, string> {
    // The default type names only an origin, which all of a server's agents share.
    const { origin, href } = new URL(this.directory);
    const agent = `${LABEL}=${href === `${origin}/` ? `"${origin}"` : `${JSON.stringify(href)};type=jwks_uri`}`;
    const fields = [{ name: 'signature-agent', value: agent }];
    // Anyone on the way can read a plain request, so its signature must not pass for one over HTTPS.
    const scheme = url.protocol === 'http:' ? ['@scheme'] : [];
    // The whole of Signature-Agent is covered, because the `web-bot-auth` verifier cannot check one member of it.
    const components = ['@authority', '@method', '@path', ...scheme, 'signature-agent'];
    const request = { kind: 'request', method, targetUri: url.origin + url.pathname, fields } as const;
    const parameters = { nonce: randomBytes(NONCE_BYTES).toString('base64'), tag: 'web-bot-auth' };
    return { 'Signature-Agent': agent, ...this.#sign(request, components, REQUEST_LIFE_S, parameters) };
  }

  /** Returns the answer to serve at `directory`. Its signature proves that the key's holder put it on that host. */
  describeDirectory(): { body: string; headers: Record<string, string> } {
    const body = JSON.stringify({ keys: [{ ...this.#publicJwk, kid: this.keyId, use: 'sig' }] });
    const digest = `sha-256=:${createHash('sha256').update(body).digest('base64')}:`;
    const request = { kind: 'request', method: 'GET', targetUri: this.directory, fields: [] } as const;
    const fields = [{ name: 'content-digest', value: digest }];
    const components = [component('@authority', { req: true }), 'content-digest'];
    const tag = 'http-message-signatures-directory';
    const headers = {
      'Content-Type': 'application/http-message-signatures-directory+json',
      'Content-Digest': digest,
      'Cache-Control': `max-age=${DIRECTORY_LIFE_S / 2}, no-transform`,
      ...this.#sign({ kind: 'response', status: 200, fields, request }, components, DIRECTORY_LIFE_S, { tag }),
    };
    return { body, headers };
  }

  #sign(message: SignatureMessage, components: SignatureComponent[], lifeS: number, more: Record<string, string>) {
    const now = Math.floor(Date.now() / 1000);
    const { signature, signatureInput } = createSignatureSync(message, {
      label: LABEL,
      components,
      parameters: { created: now - BACKDATE_S, expires: now + lifeS, keyid: this.keyId, alg: 'ed25519', ...more },
      signer: { algorithm: 'ed25519', sign: (data) => sign(null, data, this.#key) },
    });
    return { 'Signature-Input': signatureInput, Signature: signature };
  }
}

function readKey(pem: string): KeyObject {
  try {
    const key = createPrivateKey({ key: pem, passphrase: '' });
    if (key.asymmetricKeyType === 'ed25519') return key;
  } catch {
    // The error below says what is wanted.
  }
  throw invalidField('key', 'must be an Ed25519 private key in PEM, with no passphrase.');
}
