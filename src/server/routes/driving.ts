import type { Context } from 'hono';
import type { KnownCaller } from '../../accounts/caller.ts';
import { authorize } from '../../accounts/permissions.ts';
import { AgentComputerError, hasCode, invalidField } from '../../base/errors.ts';
import type { Driver } from '../../ports/driver.ts';
import { Action } from '../../protocol/action.ts';
import type { DRIVING_ROUTES, DriverQuery } from '../../protocol/api/driving.ts';
import { parseInput } from '../../protocol/fields.ts';
import { WITHDRAWN } from '../../protocol/withdrawn.ts';
import type { OpenSession } from '../../sessions/open-session.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

interface DriveRequest {
  c: Context;
  record: SessionRecord;
  caller: KnownCaller;
  query: DriverQuery;
}

export function noLeases(): AgentComputerError {
  return invalidField('lease', "only a room's computer has leases, and each is for one computer. Leave this out.");
}

async function chooseDriver({ rooms }: Services, session: OpenSession, request: DriveRequest): Promise<Driver> {
  const { c, record, caller, query } = request;
  const { control } = session.requireLive();
  const { id } = caller.credential;
  if (query.fence !== undefined) return control.person({ kind: 'person', id }, query.fence);
  if (!record.roomId && query.lease !== undefined) throw noLeases();
  if (!record.roomId) return control.caller({ kind: 'caller', id });
  const { leases } = await rooms.open(record.roomId);
  if (query.lease === undefined) return leases.queuedDriver(session, caller, c.req.raw.signal);
  return leases.require(query.lease, caller).lease;
}

/** With a fence, the caller is the person who took over. With none they are a program: the hirer's, or a member's. */
export async function drive<Value>(
  services: Services,
  request: DriveRequest,
  use: (driver: Driver) => Promise<Value>,
): Promise<Value> {
  const { record, caller, query } = request;
  if (query.fence === undefined) authorize(caller, { to: 'own', session: record, admitsMembers: true });
  const session = services.sessions.requireOpen(record.id);
  session.touch();
  try {
    return await use(await chooseDriver(services, session, request));
  } catch (error) {
    // If the computer was closing, that is the cause of whatever failed.
    session.signal.throwIfAborted();
    // One member's wait does not end a room's computer.
    if (hasCode(error, 'human_timeout') && !record.roomId) session.end({ cause: 'human_timeout' });
    throw error;
  }
}

/** Hanging up is how a caller withdraws a wait, and the session's log says so. */
function untilWithdrawn({ signal }: Request): AbortSignal {
  const withdrawn = new AbortController();
  const withdraw = (): void => withdrawn.abort(new AgentComputerError('action_failed', WITHDRAWN));
  if (signal.aborted) withdraw();
  else signal.addEventListener('abort', withdraw);
  return withdrawn.signal;
}

export function drivingHandlers(services: Services): Handlers<typeof DRIVING_ROUTES> {
  return {
    'GET /api/sessions/:id/observation': (call) => {
      const { fence, lease, ...query } = call.query;
      return drive(services, call, (driver) => driver.observe(query, call.c.req.raw.signal));
    },

    'POST /api/sessions/:id/actions': (call) => {
      const { fence, ...fields } = call.body;
      const action = parseInput(Action, fields);
      // An action is not cut short when its caller goes away: half of one is worse, and a retry may want its answer.
      const signal = action.type === 'ask_human' || action.type === 'wait' ? untilWithdrawn(call.c.req.raw) : undefined;
      return drive(services, { ...call, query: { ...call.query, fence } }, (driver) =>
        driver.act(action, signal, { mode: call.query.mode }),
      );
    },

    'POST /api/sessions/:id/batches': (call) => {
      const { fence, actions } = call.body;
      return drive(services, { ...call, query: { ...call.query, fence } }, (driver) =>
        driver.actAll(actions, undefined, { mode: call.query.mode }),
      );
    },

    'GET /api/sessions/:id/page-log': (call) => {
      const { fence, lease, ...query } = call.query;
      return drive(services, call, (driver) => driver.pageLog(query, call.c.req.raw.signal));
    },

    'GET /api/sessions/:id/screenshot': async (call) => {
      const picture = await drive(services, call, (driver) => driver.screenshot(call.c.req.raw.signal));
      return call.c.body(new Uint8Array(picture.bytes), 200, { 'Content-Type': picture.mediaType });
    },
  };
}
