import { z } from 'zod';
import type { Credential } from '../../identity/credentials.ts';
import { Action } from '../../protocol/action.ts';
import type { Driver } from '../../protocol/computer.ts';
import { hasCode } from '../../protocol/errors.ts';
import { parseInput } from '../../protocol/fields.ts';
import { ActionOutcome, Observation, ObservationQuery } from '../../protocol/observation.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import { requireRight } from '../http/access.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';

export const Fence = z.coerce.number().int().min(0).describe("A person's grant, from POST .../control");

interface Hand {
  record: SessionRecord;
  credential: Credential;
  fence: number | undefined;
}

/** With a fence the caller is the person who took over. With none they are a program, which must own the session. */
export async function drive<Value>(
  sessions: Sessions,
  { record, credential, fence }: Hand,
  use: (driver: Driver) => Promise<Value>,
): Promise<Value> {
  if (fence === undefined) requireRight(record, credential, 'own');
  const session = sessions.requireOpen(record.id);
  const { control } = session.live();
  const { id } = credential;
  session.touch();
  try {
    return await use(
      fence === undefined ? control.caller({ kind: 'caller', id }) : control.person({ kind: 'person', id }, fence),
    );
  } catch (error) {
    // Whatever failed while the computer closed, the end is the cause.
    session.signal.throwIfAborted();
    if (hasCode(error, 'human_timeout')) session.end({ reason: 'human_timeout' });
    throw error;
  }
}

export function drivingRoutes({ sessions }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/observation',
        summary: 'What is on the page',
        access: 'control',
        query: ObservationQuery.extend({ fence: Fence.optional() }),
        answers: { 200: Observation },
      },
      async ({ c, record, credential, query: { fence, ...query } }) =>
        c.json(
          await drive(sessions, { record, credential, fence }, (driver) => driver.observe(query, c.req.raw.signal)),
        ),
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/actions',
        summary: 'Do one action; a person adds their `fence` to it',
        access: 'control',
        body: z.looseObject({ fence: Fence.optional() }),
        documentedBody: Action,
        answers: { 200: ActionOutcome },
      },
      async ({ c, record, credential, body: { fence, ...fields } }) => {
        const action = parseInput(Action, fields);
        // An action is not cut short when its caller goes away: half of one is worse, and a retry may want its answer.
        const signal = action.type === 'ask_human' || action.type === 'wait' ? c.req.raw.signal : undefined;
        return c.json(await drive(sessions, { record, credential, fence }, (driver) => driver.act(action, signal)));
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/screenshot',
        summary: 'A picture of the screen',
        access: 'control',
        query: z.object({ fence: Fence.optional() }),
        answers: { 200: 'image/jpeg' },
      },
      async ({ c, record, credential, query: { fence } }) => {
        const picture = await drive(sessions, { record, credential, fence }, (driver) =>
          driver.screenshot(c.req.raw.signal),
        );
        return c.body(new Uint8Array(picture.bytes), 200, { 'Content-Type': picture.mediaType });
      },
    ),
  ];
}
