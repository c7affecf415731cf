import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listen } from './support/loopback.ts';
import { noBrowser, serve } from './support/server.ts';

const PAGE = '<input type="password" aria-label="Password"><select aria-label="Size"><option>S<option>M</select>';
const longValue = (index) => String(index).padEnd(8000, 'x');
const secretsOf = (...indexes) =>
  Object.fromEntries(indexes.map((index) => [`S${index}`, { value: longValue(index), domains: ['127.0.0.1'] }]));

describe.skipIf(noBrowser)('limits on what a session holds', () => {
  let site;
  let server;

  beforeAll(async () => {
    site = await listen((_request, response) => response.setHeader('content-type', 'text/html').end(PAGE));
    server = await serve(['--price', '0', '--warm', '0', '--allow-private', site.endpoint]);
  });
  afterAll(() => site.close());

  test('secrets past 32 KB are refused, at the hire and mid-run, where replaced values count', async () => {
    const tooLarge = { status: 400, body: { message: expect.stringContaining('at most 32 KB of secrets') } };
    expect(await server.api.post('/api/sessions', { secrets: secretsOf(1, 2, 3, 4, 5) })).toMatchObject(tooLarge);

    const session = await server.hire({ startUrl: site.url, secrets: secretsOf(1, 2, 3) });
    const add = (secrets) => session.post('/secrets', { secrets });
    expect(await add(secretsOf(4, 5))).toMatchObject(tooLarge);
    expect((await add({ S1: secretsOf(4).S4 })).status).toBeLessThan(300);
    expect(await add({ S1: secretsOf(5).S5 })).toMatchObject(tooLarge);
    expect((await add(secretsOf(2))).status).toBeLessThan(300);
    await session.stop();
  });

  test('a password that can no longer be hidden is not typed, and a refused select logs little', async () => {
    const session = await server.hire({ startUrl: site.url });
    const type = (text) => session.act({ type: 'type', target: { role: 'textbox', name: 'Password' }, text });
    for (const index of [1, 2, 3, 4]) expect((await type(longValue(index))).status).toBe(200);
    expect((await type(longValue(5))).body).toMatchObject({
      error: 'too_large',
      message: expect.stringContaining('32 KB in all'),
    });

    for (const count of [1, 200]) {
      const values = Array(count).fill('v'.repeat(1000));
      const { body } = await session.act({ type: 'select', target: { role: 'combobox', name: 'Size' }, values });
      expect(body.error).toBe('action_failed');
      expect(body.message.length).toBeLessThan(200);
    }
    await session.stop();
    const events = await session.events();
    expect(JSON.stringify(events)).not.toContain('xxxx');
    const refused = events.filter(({ action }) => action?.type === 'select');
    expect(refused.map((event) => JSON.stringify(event).length < 2500)).toEqual([true, true]);
  });
});
