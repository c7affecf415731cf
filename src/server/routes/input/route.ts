import type { Context } from 'hono';
import type { Credential } from '../../../accounts/credentials.ts';
import { AgentComputerError } from '../../../base/errors.ts';
import { requireHandshake } from '../../../base/http/upgrade.ts';
import type { InputHello } from '../../../protocol/input.ts';
import type { OpenSession } from '../../../sessions/open-session.ts';
import { authenticate, credentialOf, requireRight } from '../../http/access.ts';
import { type Route, route } from '../../http/route.ts';
import type { Services } from '../../http/services.ts';
import { type Line, MAX_MESSAGE_BYTES, serveInput } from './input-socket.ts';
import { PersonLink } from './person-link.ts';
import { takeControl } from './take-control.ts';

const MAX_SOCKETS_PER_SESSION = 20;

export function inputRoute(services: Services): Route {
  const { sessions, credentials } = services;
  const socketCounts = new WeakMap<OpenSession, number>();

  function count(session: OpenSession, { closed }: Line): void {
    const add = (change: number) => socketCounts.set(session, (socketCounts.get(session) ?? 0) + change);
    if ((socketCounts.get(session) ?? 0) >= MAX_SOCKETS_PER_SESSION) {
      throw new AgentComputerError('rate_limited', `A session takes ${MAX_SOCKETS_PER_SESSION} input sockets at once.`);
    }
    add(1);
    closed.addEventListener('abort', () => add(-1));
  }

  async function admit(c: Context, { token }: InputHello, line: Line): Promise<PersonLink> {
    const found = token ? await credentialOf(token, services) : await authenticate(c, services);
    const record = requireRight(await sessions.find(c.req.param('id') ?? ''), found, 'control');
    // Nobody has the right to control without one.
    const credential = found as Credential;
    const session = sessions.requireOpen(record.id);
    const { control } = session.requireLive();
    line.closed.throwIfAborted();
    count(session, line);
    const lapse = (): void => line.refuse(new AgentComputerError('unauthorized', 'The token was revoked or expired.'));
    line.closed.addEventListener('abort', credentials.onRevokedOrExpired(credential, lapse));
    session.signal.addEventListener('abort', () => line.refuse(session.signal.reason), { signal: line.closed });
    const take = (): Promise<number> => takeControl(services, record, credential);
    return new PersonLink(control, { kind: 'person', id: credential.id }, take, line.reply);
  }

  return route(
    {
      method: 'get',
      path: '/api/sessions/:id/input',
      summary: "A WebSocket for a person's input. Its first message carries a token that may control the session",
      access: 'public',
      authenticate: async () => undefined,
      answers: { 101: null },
    },
    ({ c }) => {
      const socket = requireHandshake(c)(MAX_MESSAGE_BYTES);
      if (socket) serveInput(socket, (hello, line) => admit(c, hello, line));
      return c.body(null, 204);
    },
  );
}
