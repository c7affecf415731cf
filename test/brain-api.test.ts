import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { call, finish, refIn, startModelServer, together } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';

describe.skipIf(noBrowser)('the brain through the public API', () => {
  let model;
  let server;
  let startUrl;
  let replies = [];

  beforeAll(async () => {
    model = await startModelServer((request) => {
      const reply = replies.shift() ?? { status: 400, message: 'The test expected no model call' };
      return typeof reply === 'function' ? reply(request) : reply;
    });
    const flags = ['--price', '0', '--model', 'anthropic/claude-sonnet-5-5', '--model-base-url', model.baseUrl];
    server = await serve(flags, { env: { ANTHROPIC_API_KEY: 'operator-key' } });
    ({ startUrl } = (await server.api.get('/api/server')).body.demo);
  });
  afterAll(() => model.close());

  const resultOf = async (request) => (await (await server.hire(request)).ended()).result;
  const playbookOf = async (session) => String((await session.get('/playbook?format=yaml')).body);
  const clickOn =
    (element) =>
    ({ page }) =>
      call('click', { ref: refIn(page, element) });

  it("replays a model's run with no model call, and repairs a step that no longer matches", async () => {
    replies = [
      ({ page }) =>
        together(call('type', { ref: refIn(page, 'searchbox'), text: 'mug' }), call('press', { keys: 'Enter' })),
      clickOn('link "Stoneware mug"'),
      clickOn('button "Add to cart"'),
      finish('It is in the cart.', { items: 1 }),
    ];
    const learned = await server.hire({
      startUrl,
      task: 'Add a mug to the cart',
      outputSchema: { required: ['items'] },
    });
    expect((await learned.ended()).result).toMatchObject({
      status: 'succeeded',
      output: { items: 1 },
      usage: { inputTokens: 400, outputTokens: 40 },
    });

    const playbook = `${await playbookOf(learned)}  - { type: extract, name: subtotal, after: 'Subtotal:' }\n`;
    const replayed = await resultOf({ playbook, params: { search_products: 'stoneware' } });
    expect(replayed).toMatchObject({ status: 'succeeded', output: { subtotal: expect.stringMatching(/^\$\d/) } });
    expect(model.requests).toHaveLength(4);

    replies = [clickOn('button "Add to cart"'), finish('Added.')];
    const outdated = playbook.replace('Add to cart', 'Put in basket');
    expect(await resultOf({ playbook: outdated })).toMatchObject({ status: 'failed' });
    expect(model.requests, 'no page goes to a model unless the hire asks').toHaveLength(4);
    expect(await resultOf({ playbook: outdated, repair: true })).toMatchObject({
      status: 'succeeded',
      summary: expect.stringContaining('repaired step 6'),
      output: replayed.output,
      repairs: [{ step: 6, reason: expect.stringContaining('Put in basket') }],
    });
  });

  it("replays a caller's run", async () => {
    const driven = await server.hire({ startUrl });
    const { elements } = (await driven.get('/observation')).body;
    await driven.act({ type: 'click', ref: elements.find(({ name }) => name === 'Stoneware mug').ref });
    await driven.stop();
    const playbook = `${await playbookOf(driven)}  - { type: expect, target: { role: button, name: Add to cart } }\n`;
    expect(await resultOf({ playbook })).toMatchObject({ status: 'succeeded', steps: 3 });
  });

  it('ends the session of a model that loops', async () => {
    replies = Array(20).fill(call('reload'));
    const session = await (await server.hire({ startUrl, task: 'Look around' })).ended();
    expect(session.result).toMatchObject({ status: 'failed', steps: 5, summary: expect.stringContaining('loop') });
  });

  it('takes a follow-up while the model is thinking', async () => {
    let answer;
    replies = [
      () =>
        new Promise((resolve) => {
          answer = resolve;
        }),
      ({ news }) => finish(news.includes('Stop looking') ? 'Told.' : 'Not told.'),
    ];
    const session = await server.hire({ startUrl, task: 'Look around' });
    await expect.poll(() => answer).toBeDefined();
    await session.post('/instructions', { instruction: 'Stop looking' });
    answer(call('reload'));
    expect((await session.ended()).result.summary).toBe('Told.');
    expect((await session.events()).filter(({ action }) => action?.type === 'reload')).toEqual([]);
  });

  it('refuses a faulty playbook with its line', async () => {
    const { status, body } = await server.api.post('/api/sessions', { playbook: '- type: back\n- type: clik' });
    expect([status, body.error, body.detail.line]).toEqual([400, 'invalid_playbook', 2]);
  });
});
