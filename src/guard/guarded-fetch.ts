import { isIP, type LookupFunction } from 'node:net';
import { createSecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
import { hasCode } from '../base/errors.ts';
import {
  type AddressPolicy,
  endpointOf,
  type Resolver,
  requireAllowedByName,
  resolveAllowed,
} from './address-policy.ts';
import { trusting } from './authorities.ts';
import { chooseProxy, type OutgoingProxies } from './outgoing-proxies.ts';
import { withoutTimeouts } from './patient-fetch.ts';

export interface GuardedFetch {
  fetch: typeof fetch;
  /** The same, for a caller whose own signal is the only limit on the wait. */
  patientFetch: typeof fetch;
  /** Throws `egress_denied` if the URL would be refused now. With no proxy, a name that does not resolve passes. */
  check(url: string): Promise<void>;
  close(): Promise<void>;
}

async function openDispatcher(
  policy: AddressPolicy,
  resolve: Resolver | undefined,
  authorities: readonly string[],
  proxies: OutgoingProxies | undefined,
) {
  const secureContext = authorities.length > 0 ? createSecureContext(trusting(authorities)) : undefined;
  const undici = await import('undici');
  const { withProxies } = await import('./proxied-dispatcher.ts');
  const direct = new undici.Agent({
    connect(options, callback) {
      resolveAllowed(endpointOf(options), policy, resolve).then(
        (addresses) => undici.buildConnector({ secureContext, lookup: fixedLookup(addresses) })(options, callback),
        (error: Error) => callback(error, null),
      );
    },
  });
  const { dispatcher, close } = withProxies(direct, proxies, {
    authorities,
    admit: (endpoint) => requireAllowedByName(endpoint, policy, resolve),
  });
  // undici's own types differ from the global ones only in name.
  const undiciFetch = undici.fetch as unknown as (input: unknown, init: object) => Promise<Response>;
  return { dispatcher, close, undiciFetch };
}

/** A `fetch` for URLs that users supply. The policy is applied to each connection, so redirects obey it too. */
export function createGuardedFetch(
  policy: AddressPolicy,
  resolve?: Resolver,
  authorities: readonly string[] = [],
  proxies?: OutgoingProxies,
): GuardedFetch {
  // undici is slow to load, and many servers never fetch for a user.
  let opening: ReturnType<typeof openDispatcher> | undefined;
  const fetchThrough =
    (adapt: (dispatcher: Dispatcher) => Pick<Dispatcher, 'dispatch'>): typeof fetch =>
    async (input, init) => {
      opening ??= openDispatcher(policy, resolve, authorities, proxies);
      const { dispatcher, undiciFetch } = await opening;
      return undiciFetch(input, { ...init, dispatcher: adapt(dispatcher) }).catch((error: Error) => {
        throw hasCode(error.cause, 'egress_denied') ? error.cause : error;
      });
    };
  return {
    fetch: fetchThrough((dispatcher) => dispatcher),
    patientFetch: fetchThrough(withoutTimeouts),
    async check(address) {
      const url = new URL(address);
      const isProxied = proxies && chooseProxy(proxies, endpointOf(url), url.protocol === 'http:');
      await (isProxied ? requireAllowedByName : resolveAllowed)(endpointOf(url), policy, resolve).catch((error) => {
        if (hasCode(error, 'egress_denied')) throw error;
      });
    },
    close: async () => (await opening)?.close(),
  };
}

/** A `lookup` for sockets that answers with addresses that were already checked. */
export function fixedLookup(addresses: string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, options, callback) => {
    if (options.all) callback(null, all);
    else callback(null, all[0]?.address ?? '', all[0]?.family);
  };
}
