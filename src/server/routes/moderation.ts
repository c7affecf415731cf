import ipaddr from 'ipaddr.js';
import { getAccount } from '../../accounts/accounts.ts';
import { parseWallet } from '../../accounts/wallet-sign-in.ts';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { clientAddress } from '../../base/http/client-address.ts';
import { addBan, liftBan, listBans, requireNotBanned } from '../../moderation/bans.ts';
import { addReport, closeReport, listReports } from '../../moderation/reports.ts';
import type { BanRequest } from '../../protocol/abuse.ts';
import type { Account } from '../../protocol/account.ts';
import type { MODERATION_ROUTES } from '../../protocol/api/operator.ts';
import { NUMBER_CURSOR } from '../../protocol/api/route-spec.ts';
import { listBannedSessions, overseeOpenSessions, overseeSessions } from '../../sessions/oversight.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';

const IPV6_PREFIX = /^([\da-f]{1,4}:){3}[\da-f]{1,4}$/i;

/** Spells an address as rate limits count it: a whole IPv4 address, or the first four groups of an IPv6 one. */
function parseAddress(text: string): string {
  const whole = IPV6_PREFIX.test(text) ? `${text}::` : text;
  if (ipaddr.IPv4.isValidFourPartDecimal(whole) || ipaddr.IPv6.isValid(whole))
    return clientAddress(whole, undefined, 0);
  throw invalidField('subject', 'it must be one IPv4 or IPv6 address, with no port or range.');
}

function refuseSelfBan({ kind, subject }: BanRequest, owner: Account, ownAddress: string): void {
  const own = { account: [owner.id], wallet: owner.wallets, address: [ownAddress] };
  if (!own[kind].includes(subject)) return;
  const advice = kind === 'address' ? ' If every request comes from it, set --trust-proxy.' : '';
  throw new AgentComputerError('conflict', `That ${kind} is your own, and the owner cannot be banned.${advice}`);
}

/** The operator may see that a session runs, and end it. That gives no right to watch it. */
export function moderationHandlers({ db, sessions, logger }: Services): Handlers<typeof MODERATION_ROUTES> {
  async function parseSubject({ kind, subject }: BanRequest): Promise<string> {
    if (kind === 'account') return (await getAccount(db, subject)).id;
    return kind === 'wallet' ? (await parseWallet(subject)).address : parseAddress(subject);
  }

  return {
    'GET /api/open-sessions': async ({ query }) => {
      const { rows, next } = await paged(query, (limit, cursor) => overseeOpenSessions(db, limit, cursor));
      return { sessions: rows, next };
    },

    'POST /api/sessions/:id/kill': async ({ params: { id } }) => {
      await sessions.end(id, { cause: 'operator' });
      await sessions.unpublish(id);
      const [session] = await overseeSessions(db, [id]);
      if (!session) throw new AgentComputerError('not_found', 'There is no such session.');
      logger.info({ sessionId: id }, 'the operator killed a session');
      return session;
    },

    'POST /api/sessions/:id/reports': async ({ record, caller, body, arrival: { address } }) => {
      // The usual check lets a session's own tokens through.
      await requireNotBanned(db, { account: caller.account, address });
      await addReport(db, { sessionId: record.id, text: body.text, address });
      logger.warn({ sessionId: record.id }, 'a session was reported');
    },

    'GET /api/reports': async ({ query }) => {
      const { rows, next } = await paged(query, (limit, cursor) => listReports(db, limit, cursor));
      const sessionsById = new Map(
        (
          await overseeSessions(
            db,
            rows.map(({ sessionId }) => sessionId),
          )
        ).map((each) => [each.id, each]),
      );
      const reports = rows.flatMap(({ sessionId, createdAt, ...report }) => {
        const session = sessionsById.get(sessionId);
        return session ? { ...report, session, createdAt: createdAt.toISOString() } : [];
      });
      return { reports, next };
    },

    'DELETE /api/reports/:reportId': async ({ params: { reportId } }) => {
      if (NUMBER_CURSOR.test(reportId) && (await closeReport(db, reportId))) return;
      throw new AgentComputerError('not_found', 'There is no such report. It may have been closed already.');
    },

    'GET /api/bans': async ({ query }) => {
      const { rows, next } = await paged(query, (limit, cursor) => listBans(db, limit, cursor));
      return { bans: rows, next };
    },

    'POST /api/bans': async ({ body, caller, arrival }) => {
      const request = { ...body, subject: await parseSubject(body) };
      refuseSelfBan(request, caller.account, arrival.address);
      const ban = await addBan(db, request);
      const killed = await listBannedSessions(db, ban);
      logger.info({ ban, killed }, 'the operator made a ban');
      await Promise.all(killed.map((id) => sessions.end(id, { cause: 'operator' })));
      return { ...ban, killed };
    },

    'DELETE /api/bans/:banId': async ({ params: { banId } }) => {
      if (NUMBER_CURSOR.test(banId) && (await liftBan(db, banId))) return;
      throw new AgentComputerError('not_found', 'There is no such ban. It may have been lifted already.');
    },
  };
}
