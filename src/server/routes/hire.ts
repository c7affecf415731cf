import { parentOf } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { VerifiedOrder } from '../../commerce/billing.ts';
import { type Party, requireNotBanned } from '../../moderation/bans.ts';
import { HireRequest } from '../../protocol/hire.ts';
import { HiredSession } from '../../protocol/session.ts';
import { controlLink } from '../../sessions/control-links.ts';
import { type HirePlan, planHire } from '../../sessions/hire-plan.ts';
import type { Quota } from '../../sessions/hirer-limits.ts';
import { prepareHire } from '../../sessions/job.ts';
import { addressOf, noteHirer } from '../http/ban-check.ts';
import { errorResponse } from '../http/error-response.ts';
import { requireUnguessable } from '../http/idempotency-store.ts';
import { HIRERS_PER_ADDRESS } from '../http/rate-limits.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { paymentHeader, settlementHeaders } from '../http/x402-headers.ts';
import { joinRoom } from './room-join.ts';

export function hireRoute(services: Services): Route {
  const { sessions, billing, idempotency: answers, url, logger, limits, settings } = services;

  async function hire(plan: HirePlan, order: VerifiedOrder, quotas: Quota[], party: Party): Promise<Response> {
    for (const { who } of quotas.slice(1)) await limits.hires(who);
    const job = await prepareHire(services, plan);
    const { record, token, watchToken, controlTicket, settlement } = await sessions.hire(job, order, quotas);
    await noteHirer(services, record.id, party);
    const status = record.status === 'live' ? 201 : 202;
    const hired: HiredSession = {
      ...(await sessions.summary(record)),
      token,
      watchToken,
      streamUrl: `${url}/api/sessions/${record.id}/stream?token=${watchToken}`,
      watchUrl: `${url}/live/${record.id}?token=${watchToken}`,
      controlUrl: controlLink(url, record.id, controlTicket),
    };
    return Response.json(hired, {
      status,
      headers: { ...settlementHeaders(settlement), Location: `/api/sessions/${record.id}` },
    });
  }

  return route(
    {
      method: 'post',
      path: '/api/sessions',
      summary: "Hire an agent, or join a room's computer",
      access: 'public',
      scope: 'hire',
      places: 'session',
      body: HireRequest,
      answers: { 201: HiredSession, 202: HiredSession },
    },
    async ({ c, body, credential, unscopedKey }) => {
      if (body.roomId) return c.json(await joinRoom(services, body.roomId, body, credential), 201);
      // A room's token names an agent too, but hires as nobody.
      const { account = null, agentId = null } = credential?.account ? credential : {};
      const address = limits.addressOf(c);
      // The owner is not limited. For anyone else the address comes first, as it is known before any payer is.
      const quotasOf = (...hirers: (string | undefined | null)[]): Quota[] => {
        const most = settings.sessionsPerHirer;
        const named = hirers.flatMap((who) => (who ? [{ who, most }] : []));
        return account?.role === 'owner' ? [] : [{ who: address, most: most * HIRERS_PER_ADDRESS }, ...named];
      };
      const asAccount = account && `account ${account.id}`;
      if (account?.role !== 'owner') await limits.hiresByAddress(address);
      if (unscopedKey) requireUnguessable(unscopedKey);
      const parent = credential?.account ? parentOf(credential) : undefined;
      const hirer = { account, agentId, parent, paymentHeader: paymentHeader(c), resourceUrl: `${url}/api/sessions` };
      const plan = await planHire(services, body, hirer);
      // The session whose answer was lost may itself be what fills this node.
      const isRepeat = unscopedKey && (await answers.wasSent(unscopedKey));
      if (!isRepeat) await sessions.requireCapacity(plan, quotasOf(asAccount));
      const order = await billing.verify(plan.order);
      const { payer, payment } = order;
      const scope = `payer:${payer}`;
      const party = { account, wallet: payer, address: addressOf(c, services) };
      await requireNotBanned(services.db, party);

      if (payment?.used) {
        // A settled payment is public on chain, so it proves nothing without the key that it came with.
        const earlier = unscopedKey && (await answers.replay(scope, unscopedKey, payment.id));
        if (earlier) return earlier;
        const message = 'This payment was already used. Sign a new one, or retry with its own Idempotency-Key.';
        throw new AgentComputerError('payment_used', message);
      }
      const quotas = quotasOf(asAccount, payment && `payer ${payer}`);
      if (!unscopedKey) return hire(plan, order, quotas, party);
      const respond = (): Promise<Response> =>
        hire(plan, order, quotas, party).catch((error) => errorResponse(error, logger));
      return answers.once(scope, unscopedKey, respond, { paymentId: payment?.id });
    },
  );
}
