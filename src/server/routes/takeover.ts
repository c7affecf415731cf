import type { Context } from 'hono';
import type { KnownCaller } from '../../accounts/caller.ts';
import { authorize, rightOn } from '../../accounts/permissions.ts';
import { ConnectionLimit } from '../../base/connection-limit.ts';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { requireHandshake } from '../../base/http/upgrade.ts';
import type { Control } from '../../ports/control.ts';
import type { TAKEOVER_ROUTES } from '../../protocol/api/driving.ts';
import type { Actor } from '../../protocol/control.ts';
import { isEngineName } from '../../protocol/hire.ts';
import type { InputHello } from '../../protocol/input.ts';
import { describeReply } from '../../protocol/reply.ts';
import { endGuidedLogin } from '../../sessions/guided-login.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { authenticate, requireCaller } from '../http/authentication.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';
import type { Line } from './input/input-socket.ts';
import { MAX_MESSAGE_BYTES, serveInput } from './input/input-socket.ts';
import { PersonLink } from './input/person-link.ts';
import { requireConsentToSecrets } from './secret-consent.ts';

const MAX_SOCKETS = 20;

export function takeoverHandlers(services: Services): Handlers<typeof TAKEOVER_ROUTES> {
  const { sessions, credentials } = services;
  const sockets = new ConnectionLimit(
    MAX_SOCKETS,
    `A session takes ${MAX_SOCKETS} input sockets at once.`,
    'rate_limited',
  );
  const requireControl = (id: string): Control => sessions.requireOpen(id).requireLive().control;
  const asPerson = ({ credential }: KnownCaller): Actor => ({ kind: 'person', id: credential.id });

  /** Resolves with the person's fence. The hirer takes control even from another person. */
  async function takeControl(record: SessionRecord, caller: KnownCaller): Promise<number> {
    const control = requireControl(record.id);
    const lapsed = new AbortController();
    const stopWatching = credentials.onRevokedOrExpired(caller.credential, () => lapsed.abort());
    try {
      const preempt = rightOn(record, caller) === 'own';
      const fence = await control.takeOver(asPerson(caller), { preempt, until: lapsed.signal });
      control.openRawInput(asPerson(caller), fence).lost.addEventListener('abort', stopWatching);
      return fence;
    } catch (error) {
      stopWatching();
      throw error;
    }
  }

  async function admitPerson(c: Context, id: string, { token }: InputHello, line: Line): Promise<PersonLink> {
    const caller = token ? await requireCaller(credentials, token) : await authenticate(c, services);
    authorize(caller, { to: 'control', session: await sessions.find(id) });
    // Nobody has the right to control without a credential.
    const person = caller as KnownCaller;
    const { record, signal } = sessions.requireOpen(id);
    const control = requireControl(id);
    line.closed.throwIfAborted();
    sockets.acquire(line.closed, { key: id });
    const lapse = (): void => line.refuse(new AgentComputerError('unauthorized', 'The token was revoked or expired.'));
    line.closed.addEventListener('abort', credentials.onRevokedOrExpired(person.credential, lapse));
    signal.addEventListener('abort', () => line.refuse(signal.reason), { signal: line.closed });
    return new PersonLink(control, asPerson(person), () => takeControl(record, person), line.reply);
  }

  return {
    'POST /api/sessions/:id/control': async ({ record, caller, body: { fence } }) => {
      if (fence === undefined) return { fence: await takeControl(record, caller) };
      if (requireControl(record.id).renew(asPerson(caller), fence)) return { fence };
      throw new AgentComputerError('stale_fence', 'You no longer hold control. Take over again.');
    },

    'DELETE /api/sessions/:id/control': async ({ record, caller, query }) => {
      await requireControl(record.id).handBack(asPerson(caller), query.fence);
      return {};
    },

    'POST /api/sessions/:id/reply': async ({ record, body }) => {
      const session = sessions.requireOpen(record.id);
      const { brain } = session.hire.request;
      if (body.secret !== undefined) {
        if (isEngineName(brain))
          throw invalidField('secret', `${brain} works over CDP, which could read it. Take over and type it.`);
        await requireConsentToSecrets(services.db, session);
      }
      const reply = await requireControl(record.id).reply(body);
      session.report({ kind: 'log', topic: 'notice', message: describeReply(reply) });
      return reply;
    },

    'POST /api/sessions/:id/login': async ({ record, body }) => ({
      profile: await endGuidedLogin(services, sessions.requireOpen(record.id), body.save),
    }),

    'GET /api/sessions/:id/input': ({ c, params }) => {
      const socket = requireHandshake(c)(MAX_MESSAGE_BYTES);
      if (socket) serveInput(socket, (hello, line) => admitPerson(c, params.id, hello, line));
      return c.body(null, 204);
    },
  };
}
