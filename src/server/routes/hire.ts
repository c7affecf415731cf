import type { VerifiedOrder } from '../../commerce/billing.ts';
import { AgentComputerError } from '../../protocol/errors.ts';
import { HireRequest } from '../../protocol/hire.ts';
import { HiredSession } from '../../protocol/session.ts';
import { type Job, planJob } from '../../sessions/job.ts';
import { errorResponse } from '../http/error-response.ts';
import { type Route, route } from '../http/route.ts';
import { paymentHeader, settlementHeaders } from '../http/x402-headers.ts';
import type { Services } from '../services.ts';
import { controlLink } from './control.ts';

export function hireRoute(services: Services): Route {
  const { sessions, billing, answers, url, logger } = services;

  async function hire(job: Job, order: VerifiedOrder): Promise<Response> {
    const { record, token, watchToken, controlTicket, settlement } = await sessions.hire(job, order);
    const status = record.status === 'live' ? 201 : 202;
    const hired: HiredSession = {
      ...(await sessions.summary(record)),
      token,
      watchToken,
      streamUrl: `${url}/api/sessions/${record.id}/stream?token=${watchToken}`,
      watchUrl: `${url}/live/${record.id}?token=${watchToken}`,
      controlUrl: controlLink(url, record.id, controlTicket),
    };
    return Response.json(hired, { status, headers: settlementHeaders(settlement) });
  }

  return route(
    {
      method: 'post',
      path: '/api/sessions',
      summary: 'Hire an agent',
      access: 'public',
      body: HireRequest,
      answers: { 201: HiredSession, 202: HiredSession },
    },
    async ({ c, body, accountId, unscopedKey }) => {
      const hirer = { accountId, paymentHeader: paymentHeader(c), resourceUrl: `${url}/api/sessions` };
      const job = await planJob(services, body, hirer);
      // The session whose answer was lost may itself be what fills this node.
      if (!unscopedKey || !(await answers.wasSent(unscopedKey))) sessions.requireCapacity(job);
      const order = await billing.verify(job.order);
      const { payer, payment } = order;
      const scope = `payer:${payer}`;

      if (payment?.used) {
        // A settled payment is public on chain, so it proves nothing without the key that it came with.
        const earlier = unscopedKey && (await answers.replay(scope, unscopedKey, payment.id));
        if (earlier) return earlier;
        const message = 'This payment was already used. Sign a new one, or retry with its own Idempotency-Key.';
        throw new AgentComputerError('payment_used', message);
      }
      if (!unscopedKey) return hire(job, order);
      const respond = (): Promise<Response> => hire(job, order).catch((error) => errorResponse(error, logger));
      return answers.once(scope, unscopedKey, respond, payment?.id);
    },
  );
}
