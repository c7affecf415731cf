import fc from 'fast-check';
import { expect, test } from 'vitest';
import { databaseWithSession } from '../../test/support/seeded-database.ts';
import { stampEvent } from '../provenance/event-log.ts';
import { decodeRelayed, encodeRelayed } from './relay-messages.ts';
import { RemoteLog } from './remote-log.ts';

const NOTE = { kind: 'log', topic: 'notice', message: 'two\nlines' };
const END = { kind: 'lifecycle', status: 'completed', endReason: 'stopped' };

test('followers get every event once and in order, whatever Redis loses, repeats or delays', async () => {
  const db = await databaseWithSession('pglite');
  const row = await db.selectFrom('sessions').selectAll().executeTakeFirst();
  let runs = 0;
  const Step = fc.record({
    fate: fc.constantFrom('sent', 'lost', 'twice', 'late'),
    joinsAfter: fc.option(fc.nat(20)),
  });
  const holds = fc.asyncProperty(fc.array(Step, { minLength: 1, maxLength: 20 }), async (steps) => {
    const sessionId = `s${++runs}`;
    await db
      .insertInto('sessions')
      .values({ ...row, id: sessionId })
      .execute();
    const log = new RemoteLog(db, sessionId, () => {});
    const hear = (event) => log.hear(decodeRelayed(encodeRelayed({ kind: 'event', event })).event);
    async function follow(after) {
      const seen = [];
      for await (const event of log.follow(after, new AbortController().signal)) seen.push(event);
      return { after, seen };
    }
    const [stored, late, followers] = [[], [], [follow(0)]];
    for (const { fate, joinsAfter } of steps) {
      const event = stampEvent(stored.length + 1 === steps.length ? END : NOTE, stored.length + 1, 0);
      await db
        .insertInto('events')
        .values({ sessionId, ...event })
        .execute();
      stored.push(event);
      for (const each of { sent: [event, ...late.splice(0)], twice: [event, event] }[fate] ?? []) hear(each);
      if (fate === 'late') late.push(event);
      if (joinsAfter !== null) followers.push(follow(joinsAfter));
    }
    // As the periodic look does. The first may be one that began before the last event.
    await log.catchUp();
    await log.catchUp();
    for (const { after, seen } of await Promise.all(followers)) expect(seen).toEqual(stored.slice(after));
  });
  await fc.assert(holds, { seed: 1, numRuns: 60 });
});

test('a frame keeps its bytes, line breaks among them', () => {
  const keeps = fc.property(fc.uint8Array(), fc.string({ unit: 'binary' }), (bytes, activity) => {
    const frame = { mediaType: 'image/jpeg', width: 1, height: 2, ts: 3, bytes: Buffer.from([10, ...bytes]) };
    const message = { kind: 'frame', frame, activity: `${activity}\n` };
    expect(decodeRelayed(encodeRelayed(message))).toEqual(message);
  });
  fc.assert(keeps, { seed: 1 });
});
