import { expect, test } from 'vitest';
import { DatabaseHealth } from './database-health.ts';

function newContact() {
  const clock = { time: 1_000_000, now: () => clock.time };
  return { clock, contact: new DatabaseHealth(clock) };
}

const answered = async () => {};
const refused = () => Promise.reject(new Error('refused'));

test('a long pause between two heartbeats, as in a sleeping laptop, is no outage', async () => {
  const { clock, contact } = newContact();
  await contact.beat(answered);
  clock.time += 3_600_000;
  expect(contact).toMatchObject({ isLost: false, canDeclareNodesDead: true });
});

test.each([
  ['hang', () => new Promise(() => {})],
  ['are refused', refused],
])('the database is lost once heartbeats %s for 10 s, and others get time when it is back', async (_, failing) => {
  const { clock, contact } = newContact();
  for (const isLost of [false, true]) {
    contact.beat(failing).catch(() => {});
    clock.time += 6000;
    expect(contact.isLost).toBe(isLost);
  }
  await contact.beat(answered);
  expect(contact).toMatchObject({ isLost: false, canDeclareNodesDead: false });
  clock.time += 10_000;
  expect(contact.canDeclareNodesDead).toBe(true);
});
