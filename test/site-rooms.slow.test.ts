import { expect, onTestFinished, test } from 'vitest';
import { call, finish } from './support/model-server.ts';
import { heldReply, newAgents, sdkOf, startCast } from './support/rooms.ts';
import { noBrowser, serve } from './support/server.ts';
import { signIn } from './support/site.ts';

test.skipIf(noBrowser)("in 3D a room's members stand on one stage, and the holder takes the seat", async () => {
  const cast = await startCast();
  onTestFinished(cast.close);
  const server = await serve([...cast.flags, '--price', '0']);
  const members = await newAgents(server.api, 'Ada', 'Bob', 'Cy');
  const room = await sdkOf(server).createRoom({ members, record: false, leaseTtlS: 600 });
  const [first, second] = [heldReply(call('hand_over', { to: 'Bob', text: 'Yours.' })), heldReply(finish('Done.'))];
  cast.script('Ada', call('observe'), first.reply);
  cast.script('Bob', second.reply);
  await room.send('Begin');
  await first.asked;

  const page = await signIn(server, `/rooms/${room.id}?view=3d`);
  const desks = () =>
    page.evaluate(() =>
      document
        .querySelector('agent-stage')
        ?.stage?.stations.map((desk) => [desk.members.length, desk.sitter?.bus.agentId]),
    );
  await expect.poll(desks, { timeout: 180_000, interval: 500 }).toEqual([[3, members[0]]]);
  first.give();
  await expect.poll(desks, { timeout: 180_000, interval: 500 }).toEqual([[3, members[1]]]);
});
