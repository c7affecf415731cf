import type { Context } from 'hono';
import { z } from 'zod';
import type { Credential } from '../../accounts/credentials.ts';
import { AgentComputerError, hasCode } from '../../base/errors.ts';
import type { Driver } from '../../ports/driver.ts';
import { Action } from '../../protocol/action.ts';
import { parseInput } from '../../protocol/fields.ts';
import { ActionOutcome, Observation, ObservationQuery } from '../../protocol/observation.ts';
import type { OpenSession } from '../../sessions/open-session.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { isMemberOn, requireRight } from '../http/access.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

export const Fence = z.coerce.number().int().min(0).describe("A person's grant, from POST .../control");

export const LeaseId = z.string().max(64).optional().describe("On a room's computer: your lease");
export const HandQuery = z.object({ fence: Fence.optional(), lease: LeaseId });

interface Hand extends z.infer<typeof HandQuery> {
  c: Context;
  record: SessionRecord;
  credential: Credential;
}

export function noLeases(): AgentComputerError {
  const message = "lease: only a room's computer has leases, and each is for one computer. Leave this out.";
  return new AgentComputerError('invalid_request', message, { detail: { field: 'lease' } });
}

async function driverOf({ rooms }: Services, session: OpenSession, hand: Hand): Promise<Driver> {
  const { c, record, credential, fence, lease } = hand;
  const { control } = session.requireLive();
  const { id } = credential;
  if (fence !== undefined) return control.person({ kind: 'person', id }, fence);
  if (!record.roomId && lease !== undefined) throw noLeases();
  if (!record.roomId) return control.caller({ kind: 'caller', id });
  const { leases } = await rooms.open(record.roomId);
  if (lease === undefined) return leases.queuedDriver(session, credential, c.req.raw.signal);
  return leases.require(lease, credential).lease;
}

/** With a fence the caller is the person who took over. With none they are a program: the hirer's, or a member's. */
export async function drive<Value>(
  services: Services,
  hand: Hand,
  use: (driver: Driver) => Promise<Value>,
): Promise<Value> {
  const { record, credential, fence } = hand;
  if (fence === undefined && !isMemberOn(record, credential)) requireRight(record, credential, 'own');
  const session = services.sessions.requireOpen(record.id);
  session.touch();
  try {
    return await use(await driverOf(services, session, hand));
  } catch (error) {
    // Whatever failed while the computer closed, the end is the cause.
    session.signal.throwIfAborted();
    // One member's wait does not end a room's computer.
    if (hasCode(error, 'human_timeout') && !record.roomId) session.end({ cause: 'human_timeout' });
    throw error;
  }
}

export function drivingRoutes(services: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/observation',
        summary: 'What is on the page',
        access: 'control',
        admitsMembers: true,
        query: ObservationQuery.extend(HandQuery.shape),
        answers: { 200: Observation },
      },
      async ({ c, record, credential, query: { fence, lease, ...query } }) =>
        c.json(
          await drive(services, { c, record, credential, fence, lease }, (driver) =>
            driver.observe(query, c.req.raw.signal),
          ),
        ),
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/actions',
        summary: 'Do one action; a person adds their `fence` to it',
        access: 'control',
        admitsMembers: true,
        query: z.object({ lease: LeaseId }),
        body: z.looseObject({ fence: Fence.optional() }),
        documentedBody: Action,
        answers: { 200: ActionOutcome },
      },
      async ({ c, record, credential, query: { lease }, body: { fence, ...fields } }) => {
        const action = parseInput(Action, fields);
        // An action is not cut short when its caller goes away: half of one is worse, and a retry may want its answer.
        const signal = action.type === 'ask_human' || action.type === 'wait' ? c.req.raw.signal : undefined;
        return c.json(
          await drive(services, { c, record, credential, fence, lease }, (driver) => driver.act(action, signal)),
        );
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/screenshot',
        summary: 'A picture of the screen',
        access: 'control',
        admitsMembers: true,
        query: HandQuery,
        answers: { 200: 'image/jpeg' },
      },
      async ({ c, record, credential, query: { fence, lease } }) => {
        const picture = await drive(services, { c, record, credential, fence, lease }, (driver) =>
          driver.screenshot(c.req.raw.signal),
        );
        return c.body(new Uint8Array(picture.bytes), 200, { 'Content-Type': picture.mediaType });
      },
    ),
  ];
}
