import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { getAccount } from '../../accounts/accounts.ts';
import { parseWallet } from '../../accounts/wallet-sign-in.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { addBan, liftBan, listBans } from '../../moderation/bans.ts';
import { Ban, BanRequest } from '../../protocol/abuse.ts';
import type { Account } from '../../protocol/account.ts';
import { listBannedSessions } from '../../sessions/oversight.ts';
import { addressOf } from '../http/ban-check.ts';
import { Next, NUMBER_CURSOR, paged, pageQuery } from '../http/paging.ts';
import { clientAddress } from '../http/rate-limits.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const IPV6_PREFIX = /^([\da-f]{1,4}:){3}[\da-f]{1,4}$/i;

/** As rate limits count it: an IPv4 address, or the first four groups of an IPv6 one. */
function parseAddress(text: string): string {
  const whole = IPV6_PREFIX.test(text) ? `${text}::` : text;
  if (ipaddr.IPv4.isValidFourPartDecimal(whole) || ipaddr.IPv6.isValid(whole))
    return clientAddress(whole, undefined, 0);
  const message = 'subject: it must be one IPv4 or IPv6 address, with no port or range.';
  throw new AgentComputerError('invalid_request', message, { detail: { field: 'subject' } });
}

function refuseSelfBan({ kind, subject }: BanRequest, owner: Account, ownAddress: string): void {
  const own = { account: [owner.id], wallet: owner.wallets, address: [ownAddress] };
  if (!own[kind].includes(subject)) return;
  const advice = kind === 'address' ? ' If every request comes from it, set --trust-proxy.' : '';
  throw new AgentComputerError('conflict', `That ${kind} is your own, and the owner cannot be banned.${advice}`);
}

export function banRoutes(services: Services): Route[] {
  const { db, sessions, logger } = services;

  async function subjectOf({ kind, subject }: BanRequest): Promise<string> {
    if (kind === 'account') return (await getAccount(db, subject)).id;
    return kind === 'wallet' ? (await parseWallet(subject)).address : parseAddress(subject);
  }

  return [
    route(
      {
        method: 'get',
        path: '/api/bans',
        summary: 'The bans in force, newest first',
        access: 'operator',
        query: pageQuery(NUMBER_CURSOR),
        answers: { 200: z.object({ bans: z.array(Ban), next: Next }) },
      },
      async ({ c, query }) => {
        const { rows, next } = await paged(query, (limit, cursor) => listBans(db, limit, cursor));
        return c.json({ bans: rows, next });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/bans',
        summary: 'Ban an account, a wallet or a network address, and kill its open sessions; safe to repeat',
        access: 'operator',
        body: BanRequest,
        answers: { 201: Ban.extend({ killed: z.array(z.string()).describe('The ids of the sessions that it ended') }) },
      },
      async ({ c, body, accountId }) => {
        const request = { ...body, subject: await subjectOf(body) };
        refuseSelfBan(request, await getAccount(db, accountId), addressOf(c, services));
        const ban = await addBan(db, request);
        const killed = await listBannedSessions(db, ban);
        logger.info({ ban, killed }, 'the operator made a ban');
        await Promise.all(killed.map((id) => sessions.end(id, { cause: 'operator' })));
        return c.json({ ...ban, killed }, 201);
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/bans/:banId',
        summary: 'Lift a ban',
        access: 'operator',
        answers: { 204: null },
      },
      async ({ c }) => {
        const id = c.req.param('banId') ?? '';
        if (NUMBER_CURSOR.test(id) && (await liftBan(db, id))) return c.body(null, 204);
        throw new AgentComputerError('not_found', 'There is no such ban. It may have been lifted already.');
      },
    ),
  ];
}
