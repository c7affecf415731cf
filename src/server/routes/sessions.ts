import { agentIdOf } from '../../accounts/caller.ts';
import { rightOn } from '../../accounts/permissions.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { SESSION_ROUTES } from '../../protocol/api/sessions.ts';
import { eraseSession } from '../../sessions/erasure.ts';
import { requireEnded } from '../../sessions/errors.ts';
import { listDeliveries } from '../../sessions/notices/queue.ts';
import { listRecords } from '../../sessions/records.ts';
import { createIceServers } from '../config/video.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';
import { answerHire } from './hire.ts';
import { requireReceipt } from './provenance.ts';
import { joinRoom } from './room-join.ts';
import { requireConsentToSecrets } from './secret-consent.ts';

export function sessionHandlers(services: Services): Handlers<typeof SESSION_ROUTES> {
  const { sessions, db, settings, logger, url } = services;
  return {
    'POST /api/sessions': (call) =>
      call.body.roomId ? joinRoom(services, call.caller, call.body.roomId, call.body) : answerHire(services, call),

    'GET /api/sessions': async ({ query, caller }) => {
      const whose = { account: caller.account ?? null, hirerAgentId: agentIdOf(caller) };
      const { rows, next } = await paged(query, (limit) => listRecords(db, { ...query, ...whose, limit }));
      return { sessions: await sessions.summarize(rows), next };
    },

    'GET /api/sessions/:id': async ({ record, caller }) => ({
      ...(await sessions.summarizeOne(record)),
      results: await sessions.readResults(record),
      access: rightOn(record, caller) ?? 'watch',
      iceServers: record.endedAt ? [] : createIceServers(settings, record.id),
    }),

    'PATCH /api/sessions/:id': async ({ record }) => {
      await sessions.unpublish(record.id);
      return sessions.summarizeOne({ ...record, visibility: 'private' });
    },

    'DELETE /api/sessions/:id': async ({ record }) => {
      requireEnded(record);
      await eraseSession(services, record.id);
      logger.info({ sessionId: record.id }, 'session erased');
    },

    'POST /api/sessions/:id/stop': async ({ record }) => {
      await sessions.end(record.id, { cause: 'stopped' });
      const ended = (await sessions.find(record.id)) ?? record;
      if (!ended.endedAt) {
        const message = 'This session has stopped, but its receipt cannot be stored yet. Ask again shortly.';
        throw new AgentComputerError('storage_unavailable', message, { retryAfterS: 5 });
      }
      return { ...(await sessions.summarizeOne(ended)), ...(await requireReceipt(db, record.id)) };
    },

    'POST /api/sessions/:id/instructions': ({ record, body }) => {
      const session = sessions.requireOpen(record.id);
      if (!record.roomId) return { seq: session.brain.instruct(body.instruction) };
      const message = `This is a room's computer. Send the room a message: POST /api/rooms/${record.roomId}/messages.`;
      throw new AgentComputerError('conflict', message);
    },

    'POST /api/sessions/:id/secrets': async ({ record, body }) => {
      await requireConsentToSecrets(db, sessions.requireOpen(record.id));
      const session = sessions.requireOpen(record.id);
      const { hire } = session;
      hire.vault.add(body.secrets);
      session.report({
        kind: 'log',
        topic: 'notice',
        message: `Secrets added: ${Object.keys(body.secrets).join(', ')}`,
      });
      return { names: hire.vault.names() };
    },

    'PUT /api/sessions/:id/cap': async ({ record, caller, body }) => {
      const session = sessions.requireOpen(record.id);
      // An x402 payer still signs for each minute, but a managed wallet pays whatever the cap allows.
      if (!caller.account && session.hire.order.source.kind === 'wallet') {
        const message =
          "This session is paid from a managed wallet, so its cap needs the hirer's API key, not its token.";
        throw new AgentComputerError('forbidden', message);
      }
      await session.setCap(body.maxSpendUsd);
      return sessions.summarizeOne(session.record);
    },

    'POST /api/sessions/:id/minutes/:n': async ({ c, record, params }) => {
      const meter = sessions.requireOpen(record.id).requireMeter();
      const state = await meter.pay(params.n, c.req.header('payment-signature'), url + c.req.path);
      if (state === 'held') c.status(202);
      else c.header('Payment-Response', await meter.readSettlement(params.n));
      return { minute: params.n, state };
    },

    'GET /api/sessions/:id/webhooks': async ({ record }) => ({ deliveries: await listDeliveries(db, record.id) }),
  };
}
