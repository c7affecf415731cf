import { createSecureContext } from 'node:tls';
import { Agent, type Dispatcher, getGlobalDispatcher, ProxyAgent, setGlobalDispatcher } from 'undici';
import { isRecord } from '../base/json.ts';
import { type Endpoint, endpointOf } from './address-policy.ts';
import { trusting } from './authorities.ts';
import { chooseProxy, describeProxyRefusal, type OutgoingProxies } from './outgoing-proxies.ts';

interface Options {
  /** Trusted for the proxy and for the sites behind it, since a company's proxy may open TLS. */
  authorities?: readonly string[];
  timeouts?: Pick<Agent.Options, 'headersTimeout' | 'bodyTimeout'>;
  /** Rejects if a request may not be handed to the proxy. */
  admit?(endpoint: Endpoint): Promise<void>;
}

export interface ProxiedDispatcher {
  dispatcher: Dispatcher;
  close(): Promise<void>;
}

/** Sends each request through the operator's proxy, or else to `direct`, which it closes too. */
export function withProxies(
  direct: Dispatcher,
  proxies: OutgoingProxies | undefined,
  { authorities = [], timeouts, admit }: Options = {},
): ProxiedDispatcher {
  if (!proxies) return { dispatcher: direct, close: () => direct.destroy() };
  const tls = tlsOptionsFor(authorities);
  const open = ({ href }: URL): ProxyAgent =>
    // Most proxies tunnel only to port 443, so plain HTTP is forwarded.
    new ProxyAgent({ ...timeouts, uri: href, proxyTunnel: false, proxyTls: tls, requestTls: tls });
  const agents = new Map([proxies.https, proxies.http].flatMap((proxy) => (proxy ? [[proxy, open(proxy)]] : [])));
  const dispatcher = direct.compose((dispatchDirectly) => (request, handler) => {
    const url = new URL(String(request.origin));
    const proxy = chooseProxy(proxies, endpointOf(url), url.protocol === 'http:');
    const agent = proxy && agents.get(proxy);
    if (!agent) return dispatchDirectly(request, handler);
    const fail = handler.onResponseError?.bind(handler);
    handler.onResponseError = (controller, error) => fail?.(controller, explainRefusal(error, url));
    Promise.resolve(admit?.(endpointOf(url)))
      .then(() => agent.dispatch(request, handler))
      // A request that never began has no controller.
      .catch((error: Error) => handler.onResponseError?.(null as never, error));
    return true;
  });
  const close = async (): Promise<void> => {
    await Promise.all([direct, ...agents.values()].map((each) => each.destroy()));
  };
  return { dispatcher, close };
}

/** Makes every `fetch` of this process obey the proxies, until the returned function is called. */
export function proxyGlobalFetch(proxies: OutgoingProxies, authorities: readonly string[] = []): () => Promise<void> {
  const earlier = getGlobalDispatcher();
  const proxied = withProxies(new Agent({ connect: tlsOptionsFor(authorities) }), proxies, { authorities });
  const dispatcher = proxied.dispatcher.compose(
    (dispatch) => (request, handler) => dispatch(withOneLength(request), handler),
  );
  setGlobalDispatcher(dispatcher);
  return async () => {
    // Another server of this process may have replaced it since, and will put it back when it closes.
    if (getGlobalDispatcher() !== dispatcher) return;
    setGlobalDispatcher(earlier);
    await proxied.close();
  };
}

/** Node 20's `fetch` repeats a length that its caller gave, as Solana's client does, and this undici refuses that. */
function withOneLength(request: Dispatcher.DispatchOptions): Dispatcher.DispatchOptions {
  const { headers } = request;
  if (!isRecord(headers)) return request;
  const entries = Object.entries(headers).map(([name, value]) =>
    name.toLowerCase() === 'content-length' ? [name, String(value).split(',')[0]] : [name, value],
  );
  return { ...request, headers: Object.fromEntries(entries) };
}

/** `fetch` would report a refused tunnel as a request that was cancelled. */
function explainRefusal(error: Error, { hostname }: URL): Error {
  const status = /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(error.message)?.[1];
  return status ? new Error(describeProxyRefusal(Number(status), hostname)) : error;
}

function tlsOptionsFor(authorities: readonly string[]) {
  return authorities.length > 0 ? { secureContext: createSecureContext(trusting(authorities)) } : undefined;
}
