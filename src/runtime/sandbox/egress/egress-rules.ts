import { AgentComputerError, hasCode } from '../../../base/errors.ts';
import {
  type AddressPolicy,
  type Endpoint,
  endpointOf,
  type Resolver,
  resolveAllowed,
} from '../../../guard/address-policy.ts';
import { isCoveredBy } from '../../../guard/domain-match.ts';
import type { ComputerSettings } from '../../../protocol/computer-settings.ts';

export interface EgressRules extends Pick<ComputerSettings, 'allowDomains' | 'denyDomains' | 'proxy'> {
  policy: AddressPolicy;
  resolve?: Resolver;
}

/** The checked addresses to dial: the destination's own, or those of the upstream proxy. */
export interface Route {
  addresses: string[];
  upstream?: URL;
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
export async function routeTo(endpoint: Endpoint, rules: EgressRules): Promise<Route> {
  const refusal = domainRefusalOf(endpoint.host, rules);
  if (refusal) throw new AgentComputerError('egress_denied', refusal, { detail: { ...endpoint } });
  const destination = resolveAllowed(endpoint, rules.policy, rules.resolve);
  if (!rules.proxy) return { addresses: await destination };
  // The upstream proxy may know names that we do not.
  await destination.catch((error: unknown) => {
    if (hasCode(error, 'egress_denied')) throw error;
  });
  const upstream = new URL(rules.proxy);
  return { upstream, addresses: await resolveAllowed(endpointOf(upstream), rules.policy, rules.resolve) };
}
