import { timingSafeEqual } from 'node:crypto';
import { invalidField, messageOf } from '../../base/errors.ts';
import { sha256Hex } from '../../base/hash.ts';
import { isRecord, parseJson } from '../../base/json.ts';
import { withTimeout } from '../../base/waiting.ts';
import { boundedBytes } from '../../guard/bounded-bytes.ts';
import type { Sealer } from '../../guard/sealer.ts';
import { ClientMetadata } from '../../protocol/api/oauth.ts';
import { parseInput } from '../../protocol/fields.ts';

const PURPOSE = 'oauth client';
const MAX_DOCUMENT_BYTES = 16 * 1024;
const DOCUMENT_TIMEOUT_MS = 10_000;

/** Such a client has no registration: its id is the address of a document that describes it. */
const isDocumentUrl = (clientId: string): boolean => /^https:\/\/[^/]+\/./.test(clientId);

/** Anyone may register, so nothing is stored: a client's id is its own description, sealed. */
export class OauthClients {
  readonly #sealer: Sealer;
  readonly #guardedFetch: typeof fetch;

  constructor(sealer: Sealer, guardedFetch: typeof fetch) {
    this.#sealer = sealer;
    this.#guardedFetch = guardedFetch;
  }

  register(asked: ClientMetadata) {
    const wanted = asked.token_endpoint_auth_method;
    const hasSecret = wanted === 'client_secret_post' || wanted === 'client_secret_basic';
    const metadata = { ...asked, token_endpoint_auth_method: hasSecret ? wanted : 'none' };
    const id = this.#sealer.seal(PURPOSE, JSON.stringify(metadata));
    const secret = { client_secret: this.#sealer.digest(PURPOSE, id), client_secret_expires_at: 0 as const };
    return { ...metadata, client_id: id, ...(hasSecret && secret) };
  }

  async describe(clientId: string): Promise<ClientMetadata> {
    const metadata = isDocumentUrl(clientId) ? await this.#fetchDocument(clientId) : this.#open(clientId);
    if (metadata) return metadata;
    throw invalidField('client_id', 'this server does not know that app. Remove the connector, and add it again.');
  }

  /** A client with no secret is still held to its own codes and tokens, and to PKCE. */
  authenticates(clientId: string, secret = ''): boolean {
    if (isDocumentUrl(clientId)) return true;
    const method = this.#open(clientId)?.token_endpoint_auth_method;
    if (method === undefined || method === 'none') return method === 'none';
    const hash = (text: string): Buffer => Buffer.from(sha256Hex(text));
    return timingSafeEqual(hash(secret), hash(this.#sealer.digest(PURPOSE, clientId)));
  }

  #open(clientId: string): ClientMetadata | undefined {
    try {
      return JSON.parse(this.#sealer.open(PURPOSE, clientId));
    } catch {
      // Whatever does not open was not issued here.
      return undefined;
    }
  }

  async #fetchDocument(url: string): Promise<ClientMetadata> {
    try {
      const response = await this.#guardedFetch(url, { redirect: 'error', signal: withTimeout(DOCUMENT_TIMEOUT_MS) });
      const tooLarge = (): Error => new Error(`it is over ${MAX_DOCUMENT_BYTES / 1024} KB.`);
      const bytes = await boundedBytes(response.body ?? new Blob().stream(), MAX_DOCUMENT_BYTES, tooLarge);
      if (!response.ok) throw new Error(`it answered ${response.status}.`);
      const document = parseJson(Buffer.from(bytes).toString());
      if (!isRecord(document) || document.client_id !== url) throw new Error('it does not have that client_id.');
      return parseInput(ClientMetadata, document);
    } catch (error) {
      throw invalidField('client_id', `the app's description could not be used: ${messageOf(error)}`);
    }
  }
}
