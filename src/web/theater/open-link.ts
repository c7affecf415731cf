import { redeemTicket } from '../../embed/client/tickets.ts';
import type { SessionHandle, SessionInfo } from '../../sdk/index.ts';
import { codeOf, connect } from '../api.ts';

export interface Opened {
  session: SessionHandle;
  info: SessionInfo;
  /** Undefined where the cookie serves. */
  token: string | undefined;
}

async function open(id: string, token?: string): Promise<Opened | null> {
  const session = connect(token).getSession(id);
  try {
    return { session, token, info: await session.info() };
  } catch (error) {
    if (codeOf(error) === 'not_found') return null;
    throw error;
  }
}

/** The session as this visitor may use it: as its signed-in hirer, by a control link, or by a watch link. */
export async function openLink(id: string, isSignedIn: boolean): Promise<Opened | null> {
  const query = new URLSearchParams(location.search);
  const [ticket, token] = [query.get('ticket'), query.get('token')];
  if (!ticket && !token) return open(id);
  const asAccount = isSignedIn ? await open(id) : null;
  if (asAccount?.info.access === 'own') return asAccount;
  return open(id, ticket ? await redeemTicket(location.origin, ticket) : (token ?? undefined));
}
