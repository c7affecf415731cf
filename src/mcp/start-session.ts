import type { HireInput, StartedSession } from '../sdk/index.ts';
import { chooseTimeLimits, describeTimeLimits, endsWithItsWork } from './pauses.ts';
import { joinLines, type Reply, reply } from './reply.ts';
import type { ToolCall } from './tool.ts';

export interface Started extends Reply {
  session: StartedSession;
}

/** Hires a session with the host's own secrets and certificates, and says what the model must know of it. */
export async function startSession(request: HireInput, { state, payment }: ToolCall): Promise<Started> {
  const own = state.secretsFor(request);
  const secrets = Object.keys(own).length > 0 ? { ...request.secrets, ...own } : request.secrets;
  const limits = request.roomId ? undefined : await chooseTimeLimits(state, request);
  const clientCertificates = request.roomId ? undefined : state.clientCertificates;
  const session = await state.hire({ ...request, ...limits, secrets, clientCertificates }, payment);
  const { id, streamUrl, watchUrl, controlUrl, token } = session;
  state.notesOn(id).limits = limits;
  const text = joinLines(
    `Session ${id} started.`,
    `Your user can watch at ${watchUrl}\nand take over (one use) at ${controlUrl}`,
    limits && !endsWithItsWork(request) && describeTimeLimits(limits),
    ...Object.entries(own).map(([name, { domains = [] }]) => `You may type {{${name}}} on ${domains.join(', ')}`),
    (await state.openSessionIds()).length > 1 && 'Several sessions are open, so give sessionId in each call.',
  );
  // A payer with no account has nothing else with which to collect the work after this connection.
  return { ...reply(text, { sessionId: id, streamUrl, watchUrl, controlUrl, ...(payment && { token }) }), session };
}
