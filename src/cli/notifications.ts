import { type Channel, ChannelRequest } from '../protocol/channel.ts';
import { parseInput } from '../protocol/fields.ts';
import { callRoute } from '../sdk/call-route.ts';
import { withServer } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { formatTable, print, say } from './terminal.ts';

export async function add(invocation: Invocation): Promise<void> {
  const target = invocation.args[0]?.trim() ?? '';
  const json = parseInput(ChannelRequest, {
    ...(target.includes('@') && !target.includes('/') ? { email: target } : { url: target }),
    events: invocation.lists.event,
    failuresOnly: invocation.switches.failuresOnly,
  });
  const added = await withServer(invocation, (computer) => callRoute(computer, 'POST /api/notifications', { json }));
  const next = added.secret
    ? `Its requests are signed with this secret, which is shown only now: ${added.secret}`
    : `A code was sent there. Enter it with: agent-computer notifications confirm ${added.id} CODE`;
  invocation.answer(added, `Added ${added.id}.\n${next}`);
}

export async function confirm(invocation: Invocation): Promise<void> {
  const [id = '', code = ''] = invocation.args;
  const { target } = await withServer(invocation, (computer) =>
    callRoute(computer, 'POST /api/notifications/:id/confirm', { id, json: { code } }),
  );
  print(`Confirmed ${target}.`);
}

function describeState({ confirmed, lastDelivery }: Channel): string {
  if (!confirmed) return 'waits for its code';
  return lastDelivery ? `${lastDelivery.type} ${lastDelivery.state} ${lastDelivery.problem ?? ''}` : 'nothing sent yet';
}

export async function list(invocation: Invocation): Promise<void> {
  const answer = await withServer(invocation, (computer) => callRoute(computer, 'GET /api/notifications'));
  const rows = answer.channels.map((channel) => {
    const events = `${channel.events?.join() ?? 'all'}${channel.failuresOnly ? ' (failures only)' : ''}`;
    return [channel.id, channel.target, events, describeState(channel)];
  });
  if (rows.length === 0) say('Nobody is notified. Add a URL or an address with "agent-computer notifications add".');
  invocation.answer(answer, rows.length > 0 ? formatTable([['ID', 'TO', 'EVENTS', 'LAST'], ...rows]) : '');
}

export async function remove(invocation: Invocation): Promise<void> {
  const [id = ''] = invocation.args;
  await withServer(invocation, (computer) => callRoute(computer, 'DELETE /api/notifications/:id', { id }));
  print(`Deleted ${id}.`);
}
