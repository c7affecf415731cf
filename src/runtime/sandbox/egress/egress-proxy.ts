import { randomUUID } from 'node:crypto';
import type { lookup } from 'node:dns';
import { once } from 'node:events';
import { Agent, type IncomingMessage, type ServerResponse, request as sendRequest } from 'node:http';
import { Agent as TlsAgent } from 'node:https';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import { type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { AgentComputerError, hasCode } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { canonicalHost, type Endpoint, endpointOf } from '../../../guard/address-policy.ts';
import { trusting } from '../../../guard/authorities.ts';
import { fixedLookup } from '../../../guard/guarded-fetch.ts';
import { describeProxyRefusal } from '../../../guard/outgoing-proxies.ts';
import { type EgressRules, type Route, routeTo } from './egress-rules.ts';
import { type Identity, Interceptor } from './interceptor.ts';
import { StandInKey } from './stand-in-key.ts';

const MAX_CONNECTIONS = 512;
/** Marks the tunnels that this proxy asks of itself. */
const PASS_HEADER = 'proxy-pass';
const MAX_REMEMBERED = 500;
/** proxy-chain's own status for a name that was not found. */
const NOT_FOUND_STATUS = 593;
/** proxy-chain answers with this status or a higher one when it could not pass a request on. */
const FIRST_OWN_STATUS = 590;

/** Only a tunnel through the operator's proxy is tagged with its destination. */
interface RefusedTunnel {
  customTag: Endpoint | undefined;
  response: IncomingMessage;
}

/** A computer's only route to the network. It refuses everything until it is given rules. */
export class EgressProxy {
  readonly #server = new Server({
    prepareRequestFunction: ({ hostname, port, isHttp }) => this.#prepare(hostname, port, isHttp),
  });
  /** Each proxy has its own agents, so that no connection is ever shared with another session. */
  readonly #agents: { httpAgent: Agent; httpsAgent: TlsAgent };
  readonly #failures = new Map<string, AgentComputerError>();
  readonly #ownStatuses = new Map<string, number>();
  readonly #tlsProblems = new Map<string, string>();
  readonly #authorities: readonly string[];
  readonly standIn = new StandInKey();
  #rules: EgressRules | undefined;
  #onRefusal: (error: AgentComputerError) => void = () => {};

  constructor(authorities: readonly string[] = []) {
    this.#authorities = authorities;
    const httpAgent = new Agent({ keepAlive: true, timeout: 4000 });
    this.#agents = { httpAgent, httpsAgent: new TlsAgent(trusting(authorities)) };
    this.#server.on('tunnelConnectFailed', ({ customTag: endpoint, response }: RefusedTunnel) => {
      if (!endpoint) return;
      const message = describeProxyRefusal(response.statusCode, endpoint.host);
      remember(this.#failures, keyOf(endpoint), new AgentComputerError('action_failed', message));
    });
  }

  /** Listens on a unix socket, or else on a free loopback port, which it returns. */
  async listen(socketPath: string | undefined): Promise<number | undefined> {
    const { server } = this.#server;
    server.maxConnections = MAX_CONNECTIONS;
    // An upload takes as long as the site needs.
    server.requestTimeout = 0;
    server.keepAliveTimeout = 60_000;
    // proxy-chain drops a client that has no address, and a unix socket has none.
    server.prependListener('connection', (socket: Socket) => {
      if (socketPath) Object.defineProperty(socket, 'remoteAddress', { value: 'jail' });
    });
    server.prependListener('request', ({ url = '' }: IncomingMessage, response: ServerResponse) => {
      this.#ownStatuses.delete(url);
      response.once('finish', () => {
        if (response.statusCode >= FIRST_OWN_STATUS) remember(this.#ownStatuses, url, response.statusCode);
      });
    });
    await once(socketPath ? server.listen(socketPath) : server.listen(0, '127.0.0.1'), 'listening');
    return socketPath ? undefined : (server.address() as AddressInfo).port;
  }

  open(rules: EgressRules, onRefusal: (error: AgentComputerError) => void): void {
    this.#rules = rules;
    this.#onRefusal = onRefusal;
  }

  /** Shows this identity to sites from now on. Without one, every tunnel stays the browser's own from end to end. */
  identify(identity: Identity): void {
    if (identity.certificates.length === 0 && !identity.signer) return;
    const interceptor = new Interceptor({
      ...identity,
      authorities: this.#authorities,
      standIn: this.standIn,
      onOutcome: (endpoint, problem) => {
        if (problem) remember(this.#tlsProblems, keyOf(endpoint), problem);
        else this.#tlsProblems.delete(keyOf(endpoint));
      },
    });
    const { server } = this.#server;
    const pass = randomUUID();
    // An opened tunnel takes two connections.
    server.maxConnections = 2 * MAX_CONNECTIONS;
    server.prependListener('request', (request: IncomingMessage) => {
      try {
        interceptor.signPlain(request);
      } catch {
        request.socket.destroy();
      }
    });
    server.removeAllListeners('connect').on('connect', (request: IncomingMessage, browser: Socket, head: Buffer) => {
      const address = `https://${request.url}`;
      const url = URL.canParse(address) && request.headers[PASS_HEADER] !== pass ? new URL(address) : undefined;
      if (!url || !interceptor.wants(url)) return void this.#server.onConnect(request, browser, head);
      browser.unshift(head);
      this.#intercept(interceptor, url, browser, pass).catch(() => browser.destroy());
    });
  }

  /** The site is reached through this same proxy, so that its rules and its upstream proxy hold for opened tunnels too. */
  async #intercept(interceptor: Interceptor, url: URL, browser: Socket, pass: string): Promise<void> {
    const own = this.#server.server.address();
    const dialling = sendRequest({
      ...(typeof own === 'string' ? { socketPath: own } : { host: '127.0.0.1', port: own?.port }),
      agent: false,
      method: 'CONNECT',
      path: `${url.hostname}:${url.port || 443}`,
      headers: { [PASS_HEADER]: pass },
    });
    browser.once('close', () => dialling.socket?.destroy());
    const [{ statusCode }, site, head] = (await once(dialling.end(), 'connect')) as [IncomingMessage, Socket, Buffer];
    site.on('error', ignoreError("reading a site's connection")).unshift(head);
    if (statusCode !== 200) return void browser.resume().end(`HTTP/1.1 ${statusCode} Not connected\r\n\r\n`);
    browser.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    await interceptor.relay(url, browser, site);
  }

  /** Returns why this proxy's own TLS with the URL's host failed, if it did the last time. */
  findTlsProblem(url: string): string | undefined {
    return URL.canParse(url) ? this.#tlsProblems.get(keyOf(endpointOf(new URL(url)))) : undefined;
  }

  /** Returns why the last request to this URL's host failed, if this proxy refused it or could not resolve the name. */
  findFailure(url: string): AgentComputerError | undefined {
    return URL.canParse(url) ? this.#failures.get(keyOf(endpointOf(new URL(url)))) : undefined;
  }

  /** Returns this proxy's own status, if the last plain HTTP request for the URL could not be passed on. */
  findOwnStatus(url: string): number | undefined {
    return this.#ownStatuses.get(url.replace(/#.*/s, ''));
  }

  async close(): Promise<void> {
    this.#rules = undefined;
    for (const agent of Object.values(this.#agents)) agent.destroy();
    if (this.#server.server?.listening) await this.#server.close(true);
  }

  async #prepare(hostname: string, port: number, isPlainHttp: boolean): Promise<PrepareRequestFunctionResult> {
    if (!this.#rules) throw new RequestError('This computer is not in use.', 403);
    const endpoint = { host: canonicalHost(hostname), port };
    try {
      const route = await routeTo(endpoint, this.#rules, isPlainHttp);
      this.#failures.delete(keyOf(endpoint));
      const customTag = route.isOperatorsProxy ? endpoint : undefined;
      const dnsLookup = fixedLookup(route.addresses) as unknown as typeof lookup;
      return { ...this.#agents, dnsLookup, upstreamProxyUrl: upstreamUrlOf(route), customTag };
    } catch (error) {
      const isRefusal = hasCode(error, 'egress_denied');
      const missing = (error as { hostname?: string }).hostname ?? endpoint.host;
      const failure = isRefusal
        ? error
        : new AgentComputerError('action_failed', `The name ${missing} was not found. Check its spelling.`);
      remember(this.#failures, keyOf(endpoint), failure);
      if (isRefusal) this.#onRefusal(failure);
      throw new RequestError(failure.message, isRefusal ? 403 : NOT_FOUND_STATUS);
    }
  }
}

function remember<Value>(memory: Map<string, Value>, key: string, value: Value): void {
  const [oldest] = memory.keys();
  if (oldest && memory.size >= MAX_REMEMBERED) memory.delete(oldest);
  memory.set(key, value);
}

function keyOf({ host, port }: Endpoint): string {
  return `${host} ${port}`;
}

/** The SOCKS client takes no lookup function, so it is given the checked address itself. */
function upstreamUrlOf({ upstream, addresses: [address = ''] }: Route): string | null {
  if (upstream?.protocol !== 'socks5:') return upstream?.href ?? null;
  const pinned = new URL(upstream.href.replace(/^socks5:/, 'socks5h:'));
  pinned.hostname = isIPv6(address) ? `[${address}]` : address;
  pinned.port = String(endpointOf(upstream).port);
  return pinned.href;
}
