import type { Agent } from '../accounts/agents.ts';
import { AgentComputerError } from '../base/errors.ts';
import { DEFAULT_AGENT_ID } from '../protocol/defaults.ts';
import type { HireRequest } from '../protocol/hire.ts';

export type ConsentTerms = Pick<HireRequest, 'allowDomains' | 'trustAgent'>;

/**
 * An agent follows instructions and skills that only its owner can read, and they could send whatever it is given to
 * any site. The default agent is the operator's, who is trusted with all of that anyway.
 */
export function mayUsePrivateData(
  agent: Pick<Agent, 'id' | 'accountId'>,
  hirerAccountId: string | null,
  { allowDomains = [], trustAgent }: ConsentTerms,
): boolean {
  return agent.id === DEFAULT_AGENT_ID || agent.accountId === hirerAccountId || allowDomains.length > 0 || trustAgent;
}

/** Names what, in these settings, lets a computer act as its hirer on some site. */
export function findLogin({
  profile,
  clientCertificates = [],
}: Pick<HireRequest, 'profile' | 'clientCertificates'>): 'profile' | 'client certificate' | undefined {
  if (profile) return 'profile';
  return clientCertificates.length > 0 ? 'client certificate' : undefined;
}

export function consentNeeded(
  { name }: Pick<Agent, 'name'>,
  what: 'profile' | 'client certificate' | 'secrets' | 'memories',
): AgentComputerError {
  const message =
    `${name} is another account's agent, and follows instructions that you cannot read. To give it your ${what}, ` +
    'limit the sites that it can reach with allowDomains, or accept the risk with "trustAgent": true.';
  return new AgentComputerError('invalid_request', message, { detail: { field: 'allowDomains' } });
}
