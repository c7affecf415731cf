import fc from 'fast-check';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { engines } from '../../test/support/databases.ts';
import { databaseWithSession } from '../../test/support/seeded-database.ts';
import { EventLog, parseEvent, readEvents, wellFormed } from './event-log.ts';

async function newLog(engine) {
  const db = await databaseWithSession(engine);
  return { db, log: new EventLog(db, 's') };
}

const note = (message) => ({ kind: 'log', topic: 'notice', message });

test('half a surrogate pair is replaced, and nothing else', () => {
  const pieces = fc.array(fc.constantFrom('\\', 'u', 'd83d', '\ud83d', '\ude00', '"', '\0'));
  const matches = fc.property(pieces, (parts) => {
    expect(wellFormed({ text: parts.join('') })).toEqual({ text: parts.join('').toWellFormed() });
  });
  fc.assert(matches, { seed: 1, numRuns: 1000 });
});

describe.each(engines)('the event log on %s', (engine) => {
  test.each([
    ['gone to another node', { nodeId: 'another' }],
    ['ended', { endedAt: new Date() }],
  ])('takes no event once its session has %s', async (_, change) => {
    const db = await databaseWithSession(engine);
    await db.updateTable('sessions').set({ nodeId: 'mine' }).execute();
    const log = new EventLog(db, 's', undefined, 'mine');
    log.append(note('kept'));
    await log.flush();
    await db.updateTable('sessions').set(change).execute();
    log.append(note('too late'));
    await expect(log.seal()).rejects.toThrow(/has ended, or another node/);
    expect((await readEvents(db, 's')).map(parseEvent)).toMatchObject([{ message: 'kept' }]);
  });

  test('followers get every later event once and in order, wherever and whenever they join', async () => {
    const { log } = await newLog(engine);
    const follow = async (after) => {
      const seen = [];
      for await (const event of log.follow(after, new AbortController().signal)) seen.push(event.seq);
      return { after, seen };
    };
    const followers = [];
    for (const burst of fc.sample(fc.integer({ min: 0, max: 300 }), { seed: 1, numRuns: 12 })) {
      followers.push(follow(0), follow(log.size), follow(Math.floor(log.size / 2)));
      for (let count = 0; count < burst; count++) log.append(note('x'));
      if (burst % 2 === 0) await log.flush();
    }
    await log.seal();
    log.append(note('too late'));
    log.close();
    for (const { after, seen } of await Promise.all(followers)) {
      expect(seen).toEqual(Array.from({ length: log.size - after }, (_, index) => after + index + 1));
    }
  });

  test('any text is kept, and the database refuses to change or delete it', async () => {
    const { db, log } = await newLog(engine);
    log.append(note("\0'; drop table events; -- 😀"));
    await log.flush();
    for (const statement of [sql`update events set body = ''`, sql`delete from events`, sql`truncate events`]) {
      await expect(statement.execute(db)).rejects.toThrow(/append-only/);
    }
    expect((await readEvents(db, 's')).map(parseEvent)).toMatchObject([note("\0'; drop table events; -- 😀")]);
  });
});
