import { type Minted, mint } from '../accounts/credentials.ts';
import { TICKET_TTL_MS } from './control-links.ts';
import type { Dependencies } from './dependencies.ts';
import type { HirePlan } from './plan-hire.ts';

const DAY_MS = 86_400_000;
/** A payer with no account has nothing but this token with which to collect or delete the session. */
const OWN_TOKEN_MS = 365 * DAY_MS;
const WATCH_TOKEN_MS = 30 * DAY_MS;

/** Mints the credentials that answer a hire. The tokens' lifetimes count from the latest moment at which it could end. */
export function mintHireTokens(
  { retentionMs, media }: Pick<Dependencies, 'media' | 'retentionMs'>,
  { request, hirer }: HirePlan,
  sessionId: string,
): Record<'token' | 'watchToken' | 'ticket', Minted> {
  const longestMs = (request.queueTimeoutS + request.maxDurationS) * 1000;
  const ownMs = longestMs + Math.max(OWN_TOKEN_MS, retentionMs, media.recordingMs);
  const of = { for: { sessionId } };
  const token = mint({ ...of, kind: 'token', name: 'token', scopes: ['own'], parent: hirer.parent, ttlMs: ownMs });
  const watchMs = longestMs + WATCH_TOKEN_MS;
  return {
    token,
    watchToken: mint({ ...of, kind: 'token', name: 'watchToken', scopes: ['watch'], parent: token, ttlMs: watchMs }),
    ticket: mint({
      ...of,
      kind: 'ticket',
      name: 'controlUrl',
      scopes: ['control'],
      parent: token,
      ttlMs: TICKET_TTL_MS,
    }),
  };
}
