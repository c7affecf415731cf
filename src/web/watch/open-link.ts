import type { SessionHandle } from '../../sdk/index.ts';
import { connect } from '../api.ts';

/** The session as this visitor may use it: as its signed-in hirer, by a control link, or by a watch link. */
export async function openLink(id: string): Promise<SessionHandle> {
  const query = new URLSearchParams(location.search);
  const ticket = query.get('ticket');
  const storageKey = `control-token:${id}`;
  if (await isHirer(id)) return connect().getSession(id);
  if (ticket) {
    // A ticket works once, so a reload needs the token that it was exchanged for.
    const { token } = await connect().request<{ token: string }>('POST', '/api/tickets', { ticket });
    sessionStorage.setItem(storageKey, token);
    history.replaceState(null, '', location.pathname);
  }
  return connect(sessionStorage.getItem(storageKey) ?? query.get('token') ?? undefined).getSession(id);
}

async function isHirer(id: string): Promise<boolean> {
  if (!(await connect().whoAmI())) return false;
  const info = await connect()
    .getSession(id)
    .info()
    .catch(() => undefined);
  return info?.access === 'own';
}
