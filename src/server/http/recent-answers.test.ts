import { expect, onTestFinished, test, vi } from 'vitest';
import { RecentAnswers } from './recent-answers.ts';

function stage() {
  const [answers, session] = [new RecentAnswers(), {}];
  let done = 0;
  async function send(key, { digest = 'click', scope = 'ada', status = 200, padding = '' } = {}) {
    const respond = async () => new Response(`${++done}${padding}`, { status });
    return Number.parseInt(await (await answers.once(scope, { key, digest }, respond, session)).text(), 10);
  }
  return { send, count: () => done };
}

test('a repeat gets the first answer, even while that is under way, and another request or caller does not', async () => {
  const { send } = stage();
  expect(await Promise.all([send('a'), send('a'), send('b')])).toEqual([1, 1, 2]);
  expect([await send('a'), await send('a', { scope: 'bob' })]).toEqual([1, 3]);
  await expect(send('a', { digest: 'type' })).rejects.toThrow(/another request/);
});

test('a request that failed on our side may be sent again', async () => {
  const { send } = stage();
  expect([await send('a', { status: 503 }), await send('a'), await send('a')]).toEqual([1, 2, 2]);
});

test('an action whose answer is gone, by age or for room, is refused and not done again', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const { send, count } = stage();
  await send('old');
  vi.advanceTimersByTime(10 * 60_000);
  for (const key of ['a', 'b', 'c']) await send(key, { padding: ' '.repeat(12 * 2 ** 20) });
  for (const key of ['old', 'a']) await expect(send(key)).rejects.toThrow(/its answer is gone/);
  expect([await send('b'), count()]).toEqual([3, 4]);
});
