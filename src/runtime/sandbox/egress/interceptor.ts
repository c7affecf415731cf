import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { type Endpoint, endpointOf } from '../../../guard/address-policy.ts';
import { trusting } from '../../../guard/authorities.ts';
import type { OpenCertificate } from '../../../guard/client-certificates.ts';
import type { RequestSigner } from '../../../guard/request-signer.ts';
import { rewriteRequestHeads } from './request-heads.ts';
import type { StandInKey } from './stand-in-key.ts';
import { describeTlsProblem } from './tls-problem.ts';

const TLS_HANDSHAKE = 0x16;
const HANDSHAKE_MS = 30_000;
const PROTOCOLS = ['http/1.1'];

/** What a session shows to sites. The keys stay in the server's process. */
export interface Identity {
  certificates: OpenCertificate[];
  signer?: RequestSigner | undefined;
}

interface Parts extends Identity {
  authorities: readonly string[];
  standIn: StandInKey;
  /** Told why TLS with a site failed, and told nothing once the site has answered. */
  onOutcome(endpoint: Endpoint, problem?: string): void;
}

/** Opens a browser's tunnels, to show a client certificate or to sign. It then verifies the site in the browser's place. */
export class Interceptor {
  readonly #parts: Parts;
  readonly #siteContexts = new Map<OpenCertificate | undefined, SecureContext>();
  #standInContext: Promise<SecureContext> | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  wants(url: URL): boolean {
    return this.#parts.signer !== undefined || this.#findCertificate(url) !== undefined;
  }

  /** Signs a plain HTTP request before the proxy passes it on. */
  signPlain(request: IncomingMessage): void {
    const { signer } = this.#parts;
    const { method = 'GET', url = '', rawHeaders } = request;
    if (!signer || !URL.canParse(url)) return;
    const kept = rawHeaders.filter((_, index) => !/^signature-agent$/i.test(rawHeaders[index - (index % 2)] ?? ''));
    request.rawHeaders = [...kept, ...Object.entries(signer.signRequest(method, new URL(url))).flat()];
  }

  /** Joins a browser's tunnel to an open connection with the site at `url`. */
  async relay(url: URL, browser: Socket, site: Socket): Promise<void> {
    await once(browser, 'readable');
    const first: Buffer | null = browser.read();
    if (!first) return void browser.destroy();
    browser.unshift(first);
    // A WebSocket with no TLS is tunnelled too.
    if (first[0] !== TLS_HANDSHAKE) return this.#join(`http://${url.hostname}:${url.port || 443}`, browser, site);
    this.#standInContext ??= this.#parts.standIn.createContext();
    const secureContext = await this.#standInContext;
    const secureSite = await this.#shakeHands(url, site);
    const secureBrowser = new TLSSocket(browser, { isServer: true, secureContext, ALPNProtocols: PROTOCOLS });
    this.#join(url.origin, secureBrowser, secureSite);
  }

  async #shakeHands(url: URL, socket: Socket): Promise<TLSSocket> {
    const endpoint = endpointOf(url);
    const { host } = endpoint;
    const certificate = this.#findCertificate(url);
    const site = connect({
      socket,
      host,
      servername: isIP(host) ? '' : host,
      secureContext: this.#contextFor(certificate),
      rejectUnauthorized: true,
      ALPNProtocols: PROTOCOLS,
    });
    const { onOutcome } = this.#parts;
    let hasAnswered = false;
    const fail = (code: string): void => {
      if (!hasAnswered) onOutcome(endpoint, describeTlsProblem(url.host, code, certificate !== undefined));
    };
    // With TLS 1.3, a site refuses a client certificate only after the handshake.
    site.on('error', ({ code, message }: NodeJS.ErrnoException) => fail(code ?? message));
    site.once('end', () => fail('ECONNRESET'));
    await once(site, 'secureConnect', { signal: AbortSignal.timeout(HANDSHAKE_MS) });
    site.once('data', () => {
      hasAnswered = true;
      onOutcome(endpoint);
    });
    return site.pause();
  }

  /** The signature names the tunnel's own origin, whatever the request says, so it never holds for another site. */
  #join(origin: string, browser: Duplex, site: Duplex): void {
    const { signer } = this.#parts;
    const signing =
      signer &&
      rewriteRequestHeads((method, target, lines) => [
        ...lines.filter((line) => !/^signature-agent:/i.test(line)),
        ...Object.entries(signer.signRequest(method, new URL(origin + target))).map((header) => header.join(': ')),
      ]).on('error', () => browser.destroy());
    (signing ? browser.pipe(signing) : browser).pipe(site).pipe(browser);
    browser.on('error', ignoreError("reading a browser's connection")).once('close', () => site.destroy());
    // What the site said before it hung up must still reach the browser.
    site.once('close', () => browser.unpipe().resume().end());
  }

  #findCertificate({ origin }: URL): OpenCertificate | undefined {
    return this.#parts.certificates.find(({ origins }) => origins.some((each) => new URL(each).origin === origin));
  }

  #contextFor(certificate: OpenCertificate | undefined): SecureContext {
    const context =
      this.#siteContexts.get(certificate) ??
      createSecureContext({ ...trusting(this.#parts.authorities), cert: certificate?.cert, key: certificate?.key });
    this.#siteContexts.set(certificate, context);
    return context;
  }
}
