import { expect, test } from 'vitest';
import { LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { serve } from './support/server.ts';

test.skipIf(skipWithoutDesktop())(
  'a tree past the limit leaves room for later work, and the rest is reported',
  async () => {
    const server = await serve(['--price', '0']);
    const session = await server.hire({ tier: 'desktop', record: false, ...LOOPBACK_ONLY });
    const names = async () => (await session.get('/files')).body.files.map(({ name }) => name);
    const command = 'mkdir -p data app/node_modules; touch data/{1..950} app/node_modules/{1..100}\n';
    await session.act({ type: 'launch', app: 'terminal' });
    await session.act({ type: 'type', text: command });
    await expect.poll(async () => (await names()).length, { timeout: 200_000, interval: 500 }).toBe(900);
    await session.act({ type: 'type', text: 'touch answer.txt app/main.js; echo "do"ne\n' });
    await session.act({ type: 'wait', text: 'done' });
    await session.stop();

    const kept = await names();
    expect(kept).toHaveLength(1000);
    expect(kept).toEqual(expect.arrayContaining(['answer.txt', 'app/main.js', 'data/1', 'data/950']));
    const [problem, ...others] = (await session.events()).filter(({ kind }) => kind === 'error');
    expect(problem.message).toMatch(/^"app\/node_modules\/.* and 22 more were not added.*at most 1000 files/);
    expect(others).toEqual([]);
  },
);
