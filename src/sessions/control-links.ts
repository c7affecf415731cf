import type { Dependencies } from './dependencies.ts';

export const TICKET_TTL_MS = 15 * 60_000;

export function controlLink(url: string, sessionId: string, ticket: string): string {
  return `${url}/live/${sessionId}?ticket=${ticket}`;
}

/** A single-use link with which a person can take over. */
export async function newControlLink(
  { credentials, issuer }: Dependencies,
  sessionId: string,
): Promise<{ controlUrl: string; expiresAt: Date | null }> {
  const { secret, expiresAt } = await credentials.issue({ kind: 'ticket', for: { sessionId }, ttlMs: TICKET_TTL_MS });
  return { controlUrl: controlLink(issuer, sessionId, secret), expiresAt };
}
