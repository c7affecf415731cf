import { redeemTicket } from '../../embed/client/tickets.ts';
import type { SessionHandle, SessionInfo } from '../../sdk/index.ts';
import { connect } from '../api.ts';

export interface Opened {
  session: SessionHandle;
  info: SessionInfo;
  /** There is no token where the sign-in cookie opens the session. */
  token: string | undefined;
}

async function open(id: string, token?: string): Promise<Opened> {
  const session = connect(token).getSession(id);
  return { session, token, info: await session.info() };
}

/** Opens the session with the most rights that the visitor has: as its hirer, by a control link or by a watch link. */
export async function openLink(id: string, isSignedIn: boolean): Promise<Opened> {
  const query = new URLSearchParams(location.search);
  const [ticket, token] = [query.get('ticket'), query.get('token')];
  if (!ticket && !token) return open(id);
  // The link may open a session that the account cannot. Any other failure comes again on the second try.
  const asAccount = isSignedIn ? await open(id).catch(console.debug) : undefined;
  if (asAccount?.info.access === 'own') return asAccount;
  return open(id, ticket ? await redeemTicket(location.origin, ticket) : (token ?? undefined));
}
