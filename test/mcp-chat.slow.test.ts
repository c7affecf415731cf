import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createMcpServer } from '../src/mcp/index.ts';
import { ACTIONS } from '../src/protocol/action.ts';
import { HireRequest } from '../src/protocol/hire.ts';
import { connectHost, dataOf, httpTransport, textOf } from './support/mcp.ts';
import { noBrowser, serve } from './support/server.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

const PORTABLE_KEYWORDS = ['type', 'description', 'enum', 'properties', 'required', 'items'];

function* schemasIn(schema) {
  yield schema;
  for (const inner of [...Object.values(schema.properties ?? {}), schema.items ?? []].flat()) yield* schemasIn(inner);
}

describe.skipIf(noBrowser)('MCP, as a chat uses it', () => {
  let server;
  let site;

  beforeAll(async () => {
    site = await startSmallSite();
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
  });
  afterAll(() => site.close());

  async function open({ name, ...options } = {}) {
    const mcp = createMcpServer({ client: { url: server.url, apiKey: server.apiKey }, ...options });
    const [ours, theirs] = InMemoryTransport.createLinkedPair();
    await mcp.server.connect(ours);
    onTestFinished(mcp.stopSessions);
    return connectHost(theirs, { name });
  }
  const start = (host, more) => host.use('session_start', { startUrl: site.url, record: false, ...more });
  const infoOf = async (started) => (await server.api.get(`/api/sessions/${dataOf(started).sessionId}`)).body;

  test('the tool list is short, names every action and field, and grows only where rooms apply', async () => {
    const host = await connectHost(httpTransport(`${server.url}/mcp`, server.apiKey));
    const list = JSON.stringify(await host.listTools());
    expect(list.length).toBeLessThan(8000);
    expect(list).not.toMatch(/"room_|session_pay|session_view/);
    const fields = Object.keys(HireRequest.shape).filter((name) => !['task', 'clientCertificates'].includes(name));
    for (const name of [...fields, ...ACTIONS.map(({ schema }) => schema.shape.type.value)])
      expect(list).toContain(name);

    const { roomId } = dataOf(await host.use('room_create', { name: 'Unlisted, and still there' }));
    expect(JSON.stringify(await host.listTools())).toContain('"room_send"');
    await server.api.delete(`/api/rooms/${roomId}`);
  });

  test('every schema keeps to what OpenAI, Gemini and Codex all take', async () => {
    const { tools } = await (await open({ listsAllTools: true })).listTools();
    expect(tools).toHaveLength(18);
    for (const { name, inputSchema } of tools) {
      // Codex strips the descriptions from a schema that is longer.
      expect(JSON.stringify(inputSchema).length, name).toBeLessThan(4000);
      for (const schema of schemasIn(inputSchema)) {
        expect(PORTABLE_KEYWORDS, name).toEqual(expect.arrayContaining(Object.keys(schema)));
        expect(['object', 'array', 'string', 'integer', 'number', 'boolean'], name).toContain(schema.type);
        if (schema.type === 'array') expect(schema.items, name).toBeDefined();
        if (schema.type === 'object' && schema !== inputSchema) expect(schema.properties ?? {}, name).not.toEqual({});
      }
    }
  });

  test('the first call shows the page, and later ones need no id until there are two sessions', async () => {
    const host = await open();
    expect(textOf(await host.use('computer_observe'))).toContain('Call session_start');
    const first = await host.use('computer_do', { action: { type: 'navigate', url: site.url } });
    expect(textOf(first)).toMatch(/can watch at .*30 min unused, or 8 h in all.*Count: 0/s);
    expect(textOf(await host.use('computer_do', { action: ADD_ONE }))).toContain('+ Count: 1');

    const second = await start(host);
    expect(textOf(second)).toMatch(/give sessionId.*Count: 0/s);
    expect(dataOf(await host.use('computer_do', { action: ADD_ONE })).message).toContain('several sessions are open');
    await server.api.post(`/api/sessions/${dataOf(second).sessionId}/stop`);
    expect(textOf(await host.use('computer_observe'))).toContain('Count: 1');
    await host.use('session_stop');
    expect(textOf(await host.use('computer_files'))).toBe('There are no files.');
  });

  test('a host that prefers structuredContent still gives its model the words and the pictures', async () => {
    const shown = (result) => JSON.stringify(result.structuredContent ?? result.content);
    const host = await open();
    expect(shown(await start(host))).toMatch(/take over \(one use\).*Add one/);
    expect(shown(await host.use('computer_screenshot'))).toContain('"type":"image"');
    expect(shown(await host.use('computer_observe')).match(/Add one/g)).toHaveLength(1);
    expect(shown(await host.use('session_watch'))).toContain('call session_watch with after=');

    const chat = await open({ name: 'claude-code' });
    const { sessionId } = dataOf(await host.use('session_watch'));
    const stopped = await chat.use('session_stop', { sessionId });
    expect(shown(stopped)).not.toContain(dataOf(stopped).jws);
  });

  test("arguments are taken as hosts' models write them, and bad ones are named", async () => {
    const host = await open();
    const started = await start(host, { taskPrompt: null, options: '{"maxDurationS": 77}' });
    expect(await infoOf(started)).toMatchObject({ maxDurationS: 77 });
    const action = JSON.stringify({ ...ADD_ONE, url: null });
    expect(textOf(await host.use('computer_do', { sessionId: '', action, actions: null }))).toContain('Count: 1');
    for (const [tool, input, problem] of [
      ['session_start', { options: '[' }, 'options: must be a JSON object'],
      ['session_start', { options: { colour: 1 } }, 'colour: is not a known field'],
      ['session_start', { allowDomains: ['https://a.example'] }, 'allowDomains.0: must be a host name'],
      ['computer_do', { action: { type: 'fly' } }, 'action.type: must be one of'],
    ])
      expect(dataOf(await host.use(tool, input)).message).toContain(problem);
  });

  test('work that outlasts a call goes on, is not done twice, and is collected by session_watch', async () => {
    const { id: sessionId, act, stop } = await server.hire({ startUrl: site.url, record: false });
    onTestFinished(stop);
    const host = await open({ callLimitS: 1 });
    const actions = [ADD_ONE, { type: 'wait', ms: 2500 }, ADD_ONE];
    expect(dataOf(await host.use('computer_do', { sessionId, actions }))).toMatchObject({ isUnfinished: true });
    expect(dataOf(await host.use('computer_do', { sessionId, actions }))).toMatchObject({ error: 'conflict' });
    await expect
      .poll(async () => textOf(await host.use('session_watch', { waitS: 600 })))
      .toMatch(/^computer_do has finished.*3\. Done.*Count: 2/s);
    expect((await act({ type: 'wait', ms: 0 })).body.observation.text).toContain('Count: 2');
  });

  test('ask_human answers with a link, and its request stands until a person answers', async () => {
    const host = await open();
    const started = await start(host);
    const ask = () => host.use('computer_do', { action: { type: 'ask_human', reason: 'The code, please' } });
    const asked = await ask();
    expect(textOf(asked)).toContain(`Give your user this link now: ${dataOf(asked).controlUrl}`);
    await expect(host.use('session_watch', {}, { timeout: 200 })).rejects.toThrow('timed out');
    const { controlUrl } = dataOf(await host.use('session_watch', { waitS: 0 }));
    expect(controlUrl).not.toBe(dataOf(asked).controlUrl);

    const ticket = new URL(controlUrl).searchParams.get('ticket');
    const person = server.as((await server.as().post('/api/tickets', { ticket })).body.token);
    await person.post(`/api/sessions/${dataOf(started).sessionId}/reply`, { secret: '481516' });
    const answered = await host.use('session_watch');
    expect(textOf(answered)).toContain('{{CODE}}');
    expect(JSON.stringify(answered)).not.toContain('481516');

    await ask();
    expect(textOf(await host.use('session_act', { instruction: 'Use the blue one' }))).toContain('Use the blue one');
    await ask();
    await person.post(`/api/sessions/${dataOf(started).sessionId}/reply`, { text: 'Do not add one' });
    await expect.poll(async () => textOf(await ask())).toMatch(/Do not add one/);
    await host.use('computer_do', { actions: [{ type: 'ask_human', reason: 'In a list' }] });
    expect(textOf(await host.use('computer_do', { action: ADD_ONE }))).toContain('Count: 1');
    await expect.poll(() => infoOf(started)).toMatchObject({ needsHuman: null, status: 'live' });
    expect(dataOf(await host.use('session_watch', { link: true })).controlUrl).toContain('ticket=');
  });

  test('a refused action withdraws no request for a person, and one that is done does', async () => {
    const host = await open();
    const control = `/api/sessions/${dataOf(await start(host)).sessionId}/control`;
    const ask = (reason) => host.use('computer_do', { action: { type: 'ask_human', reason } });
    await ask('First');
    expect((await host.use('computer_do', { actions: [{ type: 'click', ref: 'e999' }] })).isError).toBe(true);
    const { fence } = (await server.api.post(control, {})).body;
    expect(dataOf(await host.use('computer_do', { action: { type: 'reload' } })).error).toBe('control_held');
    await server.api.delete(`${control}?fence=${fence}`);
    expect(textOf(await host.use('session_watch'))).toMatch(
      /handed control back.*Count: 0|handed control back.*Nothing has/s,
    );

    await ask('Second');
    await host.use('computer_do', { action: ADD_ONE });
    const watch = async () => textOf(await host.use('session_watch'));
    await expect.poll(watch).toContain('Ask for a person: Second: withdrawn');
    expect((await watch()).match(/took over|handed back/g)).toEqual(['took over', 'handed back']);
    expect(server.logs()).not.toContain('a request failed');
  });

  test('session_watch waits for a person who took over unasked', async () => {
    const host = await open();
    const control = `/api/sessions/${dataOf(await start(host)).sessionId}/control`;
    const { fence } = (await server.api.post(control, {})).body;
    expect(textOf(await host.use('session_watch', { waitS: 0 }))).toContain('A person has control now');
    const watching = host.use('session_watch');
    await server.api.delete(`${control}?fence=${fence}`);
    expect(textOf(await watching)).not.toContain('A person has control now');
  });

  test('a chat that comes back too late is told what it lost, and gets no other browser unasked', async () => {
    const host = await open();
    const started = await start(host, { idleTimeoutS: 2 });
    await expect.poll(async () => (await infoOf(started)).endReason).toBe('idle');
    const late = await host.use('computer_do', { action: { type: 'navigate', url: site.url } });
    expect(late.isError).toBe(true);
    expect(textOf(late)).toMatch(/left idle.*after 2 s unused.*Tell your user.*session_start/s);
    expect(textOf(late)).toContain(`It was at ${site.url}`);
  });

  test('a long file comes in parts that hosts show whole', async () => {
    const host = await open();
    await start(host, { files: [{ name: 'long.txt', text: 'A line.\n'.repeat(10_000) }] });
    const text = textOf(await host.use('computer_files', { name: 'long.txt' }));
    expect(text.length).toBeLessThan(31_000);
    expect(text).toContain('call again with from=');
  });
});
