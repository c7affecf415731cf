import { type CredentialSpec, formatExpiry, type Parent } from '../accounts/credentials.ts';
import type { Dependencies } from './dependencies.ts';

export const TICKET_TTL_MS = 15 * 60_000;

export function controlLink(url: string, sessionId: string, ticket: string): string {
  return `${url}/live/${sessionId}?ticket=${ticket}`;
}

/** Issues a single-use link with which a person can take over. */
export async function issueControlLink(
  { credentials, issuer }: Pick<Dependencies, 'credentials' | 'issuer'>,
  sessionId: string,
  parent: Parent | undefined,
): Promise<{ id: string; controlUrl: string; expiresAt: string }> {
  const grant: CredentialSpec = { kind: 'ticket', for: { sessionId }, scopes: ['control'], parent };
  const { id, secret, expiresAt } = await credentials.issue({ ...grant, name: 'Control link', ttlMs: TICKET_TTL_MS });
  return { id, controlUrl: controlLink(issuer, sessionId, secret), expiresAt: formatExpiry({ expiresAt }) };
}
