import type { Context } from 'hono';
import type { KnownCaller } from '../../accounts/caller.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { onHangUp, requireHandshake } from '../../base/http/upgrade.ts';
import type { CDP_ROUTES } from '../../protocol/api/driving.ts';
import { requireNoSecrets } from '../../runtime/browser/bridge/bridge.ts';
import type { OpenSession } from '../../sessions/open-session.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';
import { noLeases } from './driving.ts';

export function cdpHandlers({ sessions, rooms, credentials, cdpTickets, url }: Services): Handlers<typeof CDP_ROUTES> {
  /** In a room, a client with no lease waits in the queue for one, and holds it for as long as it stays connected. */
  async function waitForLease(c: Context, session: OpenSession, caller: KnownCaller, id: string | undefined) {
    const { roomId } = session.record;
    if (!roomId && id !== undefined) throw noLeases();
    if (!roomId) return undefined;
    requireNoSecrets(session.hire.vault);
    const { leases } = await rooms.open(roomId);
    const { lease } = id === undefined ? leases.join(session, caller) : leases.require(id, caller);
    if (id === undefined) onHangUp(c, lease.release);
    await lease.granted();
    return lease;
  }

  return {
    'GET /api/sessions/:id/cdp': async ({ c, record, caller, query }) => {
      const session = sessions.requireOpen(record.id);
      const driver = session.requireLive().control.caller({ kind: 'caller', id: caller.credential.id });
      if (!driver.connectCdp) throw new AgentComputerError('invalid_request', 'This computer has no CDP endpoint.');
      const handshake = requireHandshake(c);
      const { connectCdp } = (await waitForLease(c, session, caller, query.lease)) ?? driver;
      const lapsed = new AbortController();
      const lapse = (): void => lapsed.abort(new Error('The credential was revoked, or has expired.'));
      const accept = () =>
        handshake()
          ?.on('message', () => session.touch())
          .on('close', credentials.onRevokedOrExpired(caller.credential, lapse));
      connectCdp?.(accept, AbortSignal.any([session.signal, lapsed.signal]));
      return c.body(null, 204);
    },

    'POST /api/sessions/:id/cdp-tickets': ({ record, caller, query: { lease } }) => {
      requireNoSecrets(sessions.requireOpen(record.id).hire.vault);
      const { ticket, expiresAt } = cdpTickets.issue(record.id, caller);
      const search = new URLSearchParams({ ticket, ...(lease && { lease }) });
      return { cdpUrl: `${url.replace(/^http/, 'ws')}/api/sessions/${record.id}/cdp?${search}`, expiresAt };
    },
  };
}
