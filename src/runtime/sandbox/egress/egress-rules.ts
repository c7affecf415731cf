import { lookup } from 'node:dns/promises';
import { AgentComputerError, hasCode } from '../../../base/errors.ts';
import {
  type AddressPolicy,
  type Endpoint,
  endpointOf,
  type Resolver,
  requireAllowedByName,
  resolveAllowed,
} from '../../../guard/address-policy.ts';
import { isCoveredBy } from '../../../guard/domain-match.ts';
import { chooseProxy, type OutgoingProxies } from '../../../guard/outgoing-proxies.ts';
import type { ComputerSettings } from '../../../protocol/computer-settings.ts';

export interface EgressRules extends Pick<ComputerSettings, 'allowDomains' | 'denyDomains' | 'proxy'> {
  policy: AddressPolicy;
  /** The operator's proxies, which a session with a proxy of its own does not use. */
  proxies?: OutgoingProxies | undefined;
  resolve?: Resolver;
}

/** The checked addresses to dial: the destination's own, or those of the upstream proxy. */
export interface Route {
  addresses: string[];
  upstream?: URL;
  isOperatorsProxy?: boolean;
}

/** Returns why the session's own domain lists refuse a host, or undefined if they do not. */
function domainRefusalOf(host: string, { allowDomains, denyDomains }: Omit<EgressRules, 'policy'>): string | undefined {
  if (denyDomains && isCoveredBy(host, denyDomains)) {
    return `${host} is in this session's denyDomains. Start a session without it there to reach it.`;
  }
  if (allowDomains && !isCoveredBy(host, allowDomains)) {
    return `${host} is not in this session's allowDomains. Add it there to reach it.`;
  }
  return undefined;
}

/** Throws `egress_denied`, or the resolver's own error. */
export async function routeTo(endpoint: Endpoint, rules: EgressRules, isPlainHttp = false): Promise<Route> {
  const refusal = domainRefusalOf(endpoint.host, rules);
  if (refusal) throw new AgentComputerError('egress_denied', refusal, { detail: { ...endpoint } });
  const { proxies } = rules;
  // A network that needs a proxy for HTTPS seldom lets plain pages out without one.
  const operators =
    !rules.proxy && proxies && chooseProxy(proxies, endpoint, isPlainHttp && proxies.http !== undefined);
  if (operators) {
    await requireAllowedByName(endpoint, rules.policy, rules.resolve);
    // The operator chose this proxy, so it may have a private address.
    const found = await lookup(endpointOf(operators).host, { all: true });
    return { upstream: operators, isOperatorsProxy: true, addresses: found.map(({ address }) => address) };
  }
  const destination = resolveAllowed(endpoint, rules.policy, rules.resolve);
  if (!rules.proxy) return { addresses: await destination };
  // The upstream proxy may know names that we do not.
  await destination.catch((error: unknown) => {
    if (hasCode(error, 'egress_denied')) throw error;
  });
  const upstream = new URL(rules.proxy);
  return { upstream, addresses: await resolveAllowed(endpointOf(upstream), rules.policy, rules.resolve) };
}
