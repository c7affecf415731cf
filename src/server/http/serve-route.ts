import type { Handler } from 'hono';
import type { StatusCode } from 'hono/utils/http-status';
import { agentIdOf, type Caller } from '../../accounts/caller.ts';
import { authorize } from '../../accounts/permissions.ts';
import type { PlacementRequest } from '../../cluster/cluster.ts';
import type { RouteSpec } from '../../protocol/api/route-spec.ts';
import { parseInput } from '../../protocol/fields.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';
import { sessionDeleted } from '../../sessions/erasure.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { openRoomAs } from './access.ts';
import { admitCaller } from './authentication.ts';
import { MAX_BODY_BYTES, parseJsonBody, readText, readTextWithFiles } from './body.ts';
import { requireDiskSpace } from './disk-check.ts';
import { errorResponse } from './error-response.ts';
import type { Call } from './handlers.ts';
import type { Services } from './services.ts';

/** Wraps a handler in every check that its entry in the route table asks for. */
export function serveRoute(
  method: string,
  spec: RouteSpec,
  handle: (call: Call) => unknown,
  services: Services,
): Handler {
  const { idempotency, inFlight, logger, recentAnswers, router, sessions, settings } = services;
  const [usualStatus] = Object.keys(spec.answers).map(Number);
  // A stream cannot be stored and replayed.
  const isReplayable = method === 'POST' && !Object.values(spec.answers).includes('text/event-stream');

  async function respond(call: Call): Promise<Response> {
    call.c.status(usualStatus as StatusCode);
    const result = await handle(call);
    if (result instanceof Response) return result;
    return result === undefined ? call.c.body(null) : call.c.json(result);
  }

  return async (c) => {
    // No id or name holds a NUL, and Postgres refuses to look for one.
    if (Object.values(c.req.param()).join().includes('\0')) return c.notFound();
    if (spec.isResumable) inFlight.forget(c);
    if (spec.needsDiskSpace) await requireDiskSpace(c, settings);
    const passedOn = await router.toHolder(c, spec);
    if (passedOn) return passedOn;

    const arrival = router.readArrival(c);
    const caller = await admitCaller(c, spec, arrival, services);
    const { record, room } = await requireAccess(services, caller, method, spec, c.req.param('id'));
    const params = spec.params ? parseInput(spec.params, c.req.param()) : c.req.param();
    const query = spec.query && parseInput(spec.query, c.req.query());
    const readBody = spec.carriesFiles ? readTextWithFiles : readText;
    const text = spec.body ? await readBody(c, spec.maxBodyBytes ?? MAX_BODY_BYTES) : '';
    const body = spec.body && parseInput(spec.body, spec.bodyType ? text : parseJsonBody(text));
    const placed = spec.answeredBy === 'free-node' && (await router.toFreeNode(c, body as PlacementRequest, text));
    if (placed) return placed;

    const call = { c, caller, arrival, params, query, body, record, room } as Call;
    const keyed = isReplayable ? idempotency.parseKey(c.req.header('idempotency-key'), c.req.path, text) : undefined;
    if (!keyed || caller.kind === 'anonymous') return respond({ ...call, unscopedKey: keyed });
    const scope = caller.account ? (agentIdOf(caller) ?? caller.account.id) : caller.credential.id;
    const respondOrRefuse = (): Promise<Response> =>
      respond(call).catch((error) => errorResponse(error, logger, c.req.raw));
    if (spec.usesComputer)
      return recentAnswers.once(scope, keyed, respondOrRefuse, sessions.findOpen(record?.id ?? ''));
    return idempotency.once(scope, keyed, respondOrRefuse, { sessionId: record?.id });
  };
}

/** Authorizes the caller, and finds the session or the room that the route is about. */
async function requireAccess(
  services: Services,
  caller: Caller,
  method: string,
  { access, scope, admitsAgentKey, admitsMembers, admitsErased }: RouteSpec,
  id: string | undefined,
): Promise<{ record?: SessionRecord; room?: OpenRoom }> {
  if (access === 'member' || access === 'room-owner')
    return { room: await openRoomAs(services, caller, id ?? '', access) };
  if (access === 'public') {
    authorize(caller, { to: access, scope });
    return {};
  }
  if (access === 'account' || access === 'operator') {
    const usualScope = method === 'GET' && access === 'account' ? 'read' : 'admin';
    authorize(caller, { to: access, scope: scope ?? usualScope, agentId: admitsAgentKey && (id ?? agentIdOf(caller)) });
    return {};
  }
  const record = await services.sessions.find(id ?? '');
  authorize(caller, { to: access, session: record, admitsMembers });
  if (record?.erasedAt && !admitsErased) throw sessionDeleted(record);
  // A room's folder outlives this computer, and a token for the computer must not go on reading it.
  if (admitsMembers && caller.kind === 'member') services.sessions.requireOpen(id ?? '');
  return { record };
}
