import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { call, finish, startModelServer, together } from './support/model-server.ts';
import { serve, watch } from './support/server.ts';

const playbook = readFileSync(new URL('support/desktop-job.yaml', import.meta.url), 'utf8');
const DESKTOP = { tier: 'desktop', ...LOOPBACK_ONLY };

describe.skipIf(skipWithoutDesktop())('hiring a desktop', () => {
  let model;
  let server;

  beforeAll(async () => {
    model = await startModelServer([
      together(call('launch', { app: 'terminal' }), call('type', { text: 'echo $((6 * 7))x | tee answer.txt\n' })),
      together(call('wait', { text: '42x' }), call('screenshot')),
      finish('It is 42.'),
    ]);
    server = await serve([
      '--price',
      '0.05',
      '--model',
      'openai-compatible/scripted',
      '--model-base-url',
      model.baseUrl,
    ]);
  });
  afterAll(() => model?.close());

  test('a paid playbook works across three programs, watched, and its note comes back', async () => {
    const { demo, desktop } = (await server.api.get('/api/server')).body;
    expect(desktop).toEqual({ isolation: 'jail', missing: null });
    const session = await server.hire({ ...DESKTOP, startUrl: demo.startUrl, playbook });
    const seen = await watch(`${session.streamUrl}`, { authorization: `Bearer ${session.token}` });
    const ended = await session.ended();
    expect(ended.result, ended.result?.summary).toMatchObject({ status: 'succeeded', output: { total: '47.50' } });
    expect(String((await session.get('/files/note.txt')).body)).toBe('Sum: 47.50\nThat is three mugs with delivery.');
    const { receipt } = (await session.get('/receipt')).body;
    expect(receipt).toMatchObject({
      tier: 'desktop',
      isolation: 'jail',
      charged: String(50_000 * ended.minutesBilled),
    });
    expect(receipt.minutesBilled).toBeGreaterThan(0);
    expect(receipt.files.map(({ name }) => name).sort()).toEqual(['invoice-1001.csv', 'note.txt', 'sum.txt']);
    expect(new Set(seen.frame.map(({ data }) => data)).size).toBeGreaterThan(3);
  });

  test("the default brain is given a desktop's tools, text and screenshots", async () => {
    const session = await server.hire({ ...DESKTOP, task: 'Multiply 6 by 7.', record: false });
    expect((await session.ended()).result).toMatchObject({ status: 'succeeded', artifacts: [{ name: 'answer.txt' }] });
    const { body, text } = model.requests.at(-1);
    const tools = body.tools.map((tool) => tool.function.name);
    expect([tools.includes('launch'), tools.includes('dialog')]).toEqual([true, false]);
    for (const part of ['You operate a Linux desktop', '\n42x\n', 'data:image/jpeg']) expect(text).toContain(part);
  });

  const bound = { PIN: { value: '1234', domains: ['shop.example'] } };

  test.each([
    [{ secrets: bound }, 'secrets.PIN.domains'],
    [{ brain: 'stagehand' }, 'brain'],
    [{ viewport: { width: 800, height: 600, scale: 2 } }, 'viewport.scale'],
  ])('%j is refused before any payment is asked for', async (request, field) => {
    const answer = await server.as().post('/api/sessions', { ...DESKTOP, ...request });
    expect(answer).toMatchObject({ status: 400, body: { detail: { field } } });
  });

  test('a secret that is bound to a domain is refused mid-run too', async () => {
    const session = await server.hire({ ...DESKTOP, record: false });
    expect((await session.post('/secrets', { secrets: bound })).status).toBe(400);
    expect((await session.post('/secrets', { secrets: { PIN: { value: '1234', domains: ['*'] } } })).status).toBe(200);
    await session.stop();
  });
});
