import jpeg from 'jpeg-js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { DIALECTS } from './support/model-dialects.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { heldReply, newAgents, sdkOf } from './support/rooms.ts';
import { noBrowser, runCli, serve } from './support/server.ts';

describe.skipIf(noBrowser || noChains)("an overload of the operator's model", () => {
  const WAIT_MS = 100_000;
  const overload = { status: 529, message: 'Overloaded', headers: { 'retry-after': `${WAIT_MS / 1000}` } };
  let [model, server, reply] = [];

  beforeAll(async () => {
    model = await startModelServer(() => reply());
    const flags = ['--model', 'anthropic/any', '--model-base-url', model.baseUrl, '--allow-private', model.endpoint];
    server = await serve(flags, { env: { ANTHROPIC_API_KEY: 'operator-key' } });
  });
  afterAll(() => model.close());

  /** Waits for the notice of the overload, and tells whether the first minute has been stretched by the wait. */
  async function readWait(id) {
    const get = async (path) => (await server.api.get(`/api/sessions/${id}${path}`)).body;
    const findNotice = async () => (await get('/events')).events.find(({ message }) => message?.includes('Overloaded'));
    await expect.poll(findNotice, { timeout: 60_000 }).toBeDefined();
    const { startedAt, paidUntil } = await get('');
    const isStretched = Date.parse(paidUntil) - Date.parse(startedAt) > WAIT_MS;
    return { isStretched, saysSo: (await findNotice()).message.endsWith('The wait is not billed.') };
  }

  test('stretches the paid minute', async () => {
    reply = () => overload;
    const session = await server.hire({ task: 'Look', record: false });
    expect(await readWait(session.id)).toEqual({ isStretched: true, saysSo: true });
    expect(await session.stop()).toMatchObject({ minutesBilled: 1 });
  });

  test("is billed on the hirer's own key", async () => {
    reply = () => overload;
    const own = { id: 'anthropic/any', apiKey: 'hirer-key', baseUrl: model.baseUrl };
    const session = await server.hire({ task: 'Look', record: false, model: own });
    expect(await readWait(session.id)).toEqual({ isStretched: false, saysSo: false });
    await session.stop();
  });

  test('is billed while a person has the computer', async () => {
    const held = heldReply(overload);
    reply = held.reply;
    const session = await server.hire({ task: 'Look', record: false });
    await held.asked;
    expect((await session.post('/control')).status).toBe(200);
    held.give();
    expect(await readWait(session.id)).toEqual({ isStretched: false, saysSo: false });
    await session.stop();
  });

  test("stretches the minute of a room's computer", async () => {
    const replies = [call('observe')];
    reply = () => replies.shift() ?? overload;
    const room = await sdkOf(server).createRoom({ members: await newAgents(server.api, 'Ada'), record: false });
    await room.send('Look');
    const list = async () => (await server.api.get(`/api/sessions?roomId=${room.id}`)).body.sessions;
    await expect.poll(list, { timeout: 60_000 }).toHaveLength(1);
    expect(await readWait((await list())[0].id)).toEqual({ isStretched: true, saysSo: true });
  });
});

describe('doctor --model', () => {
  const click = { ...call('click', { ref: 'e1' }), thinking: 'There is one button.' };

  function nameColour({ body }) {
    const { url } = body.messages.at(-1).content.at(-1).image_url;
    const [red, green, blue] = jpeg.decode(Buffer.from(url.split(',')[1], 'base64')).data;
    if (blue > 128) return finish('Blue');
    return finish(red < 128 ? 'Green' : green > 128 ? 'Yellow' : 'Red');
  }

  async function doctor(script, args) {
    const model = await startModelServer(script, DIALECTS.groq);
    onTestFinished(model.close);
    const env = { GROQ_API_KEY: 'gsk-0123456789', AGENT_COMPUTER_MODEL: 'groq/usual' };
    const run = await runCli(['doctor', '--model-base-url', model.baseUrl, ...args], { env });
    return { ...run, model };
  }

  test('takes the default model through a call, its result and a picture', async () => {
    const { code, stdout, model } = await doctor([click, nameColour], ['--model']);
    expect(stdout).toContain(`groq/usual at ${model.baseUrl}`);
    expect(stdout).toMatch(/ok +tool call +click {"ref":"e1"}\nok +second turn .*\nok +pictures/);
    expect([code, model.requests.length]).toEqual([0, 2]);
  });

  test.each([
    ['text-only', [click, finish('None.')], 0, ['ok', 'ok', 'limited'], 'content must be a string'],
    ['talker', { text: 'I would click it.' }, 1, ['failed'], 'called no tool, and said "I would click it."'],
    ['blocked', { status: 403, message: 'Not in your region, gsk-0123456789' }, 1, ['failed'], 'your region, [key]'],
    ['busy', [click, { status: 503, message: 'Over capacity' }], 1, ['ok', 'failed'], 'HTTP 503: Over capacity'],
  ])('says what is wrong with the model %s', async (name, script, exitCode, states, words) => {
    const { code, stdout } = await doctor(script, ['--json', '--model', `groq/${name}`]);
    const findings = JSON.parse(stdout).findings.slice(1);
    expect([code, findings.map(({ state }) => state)]).toEqual([exitCode, states]);
    expect(findings.at(-1).note).toContain(words);
  });

  test('is not run by a plain doctor', async () => {
    const { stdout, model } = await doctor(click, []);
    expect([stdout.includes('browser'), model.connections()]).toEqual([true, 0]);
  });
});
