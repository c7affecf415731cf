import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { deferred } from '../src/base/waiting.ts';
import { dataOf } from './support/mcp.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { openSite } from './support/pages.ts';
import { sdkOf } from './support/rooms.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, noBrowser, runCli, serve } from './support/server.ts';

const samplePath = (name) => fileURLToPath(new URL(`support/documents/${name}`, import.meta.url));
const sample = (name) => ({ name, content: readFileSync(samplePath(name)) });
const click = (name) => ({ type: 'click', target: { role: 'button', name } });
const FILLER = Array.from(
  { length: 40 },
  (_, line) => `<p>Line ${line} of the terms <a href="#${line}">More ${line}</a>`,
);
const COUNTER = `<button onclick="count.textContent++">Add</button><p>Count: <span id=count>0</span>${FILLER.join('')}`;

describe.skipIf(noBrowser)('documents, given files and batches', () => {
  let site;
  let model;
  let server;
  let script;

  beforeAll(async () => {
    site = await openSite();
    model = await startModelServer((request) => script.shift()(request));
    server = await serve([
      ...['--price', '0', '--allow-private', site.endpoint, '--allow-private', new URL(model.baseUrl).host],
      ...['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
    ]);
  });
  afterAll(() => model?.close());

  async function start(request = {}) {
    const session = await sdkOf(server).startSession({ record: false, ...request });
    onTestFinished(() => session.stop());
    return session;
  }
  const cli = (...args) => runCli([...args, '--data-dir', server.dataDir]);

  async function connect(transport) {
    const host = new Client({ name: 'test', version: '1' });
    await host.connect(transport);
    onTestFinished(() => host.close());
    return (name, input) => host.callTool({ name, arguments: input });
  }
  const overHttp = () => {
    const requestInit = { headers: { authorization: `Bearer ${server.apiKey}` } };
    return connect(new StreamableHTTPClientTransport(new URL('/mcp', server.url), { requestInit }));
  };

  test("a brain reads the hire's files, sees a scanned page, and hears of a file that comes while it works", async () => {
    const [isWorking, hasFile] = [deferred(), deferred()];
    const heard = [];
    const answering = (answer, wait?) => async (request) => {
      heard.push(JSON.stringify(request));
      await wait?.();
      return answer;
    };
    script = [
      answering(call('read_file', { name: 'statement.pdf' })),
      answering(call('read_file', { name: 'scan.pdf' }), () => {
        isWorking.resolve();
        return hasFile.promise;
      }),
      answering(finish('Read.')),
    ];
    const secrets = { CODE: { value: 'tulip-7781-gate', domains: ['*'] } };
    const files = [sample('statement.pdf'), sample('scan.pdf'), { name: 'notes/a.txt', text: 'only-in-the-file' }];
    const session = await start({ task: 'Read them', files, secrets });
    await isWorking.promise;
    expect((await cli('sessions', 'put', session.id, samplePath('libreoffice.xlsx'))).stdout).toContain(
      'libreoffice.xlsx',
    );
    hasFile.resolve();

    expect(await session.result()).toMatchObject({ status: 'succeeded', artifacts: [] });
    expect(heard[0]).toMatch(/files: .*statement\.pdf.*scan\.pdf.*notes\/a\.txt/);
    expect(heard[1]).toContain('9 Mar | Refund |  | 310.00');
    expect(heard[1]).not.toContain('libreoffice.xlsx');
    for (const words of ['libreoffice.xlsx', 'is {{CODE}}.', 'picture of page 2', '/9j/'])
      expect(heard[2]).toContain(words);
    await session.stop();
    expect(JSON.stringify(await session.bundle())).not.toContain('only-in-the-file');
    expect((await session.readText('libreoffice.xlsx')).text).toContain('Total | 1,234.50 | 310.00');
  });

  test('a hire takes 20 MB of files, and refuses bad ones before anything starts', async () => {
    const full = new Uint8Array(20 * 2 ** 20).fill(255);
    expect(await (await start({ files: [{ name: 'full', content: full }] })).files()).toMatchObject([
      { size: full.length },
    ]);
    const one = { name: 'a', text: 'a' };
    for (const [files, problem] of [
      [[{ name: 'full', content: full }, one], '20 MB in all'],
      [[one, one], 'the same name'],
      [[{ name: '../a', text: '' }], 'files.0.name'],
      [[{ name: 'a', base64: 'not base64' }], 'must be base64'],
      [[{ name: 'a' }], 'one of text and base64'],
    ]) {
      await expect(start({ files })).rejects.toMatchObject({ status: 400, message: expect.stringContaining(problem) });
    }
  });

  test("the command line starts with a file, prints it as text and saves a scan's picture", async () => {
    const out = scratchFolder();
    const id = (await cli('sessions', 'start', '--file', samplePath('scan.pdf'))).stdout.trim();
    onTestFinished(() => sdkOf(server).getSession(id).stop());
    expect((await cli('sessions', 'read', id, 'scan.pdf', '--out', out)).stdout).toContain(
      'The bill is on the next page',
    );
    expect(readFileSync(join(out, 'scan-page-2.jpg')).toString('hex', 0, 3)).toBe('ffd8ff');
    expect(await cli('run', 'Read', '--file', 'missing.pdf')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no such file'),
    });
  });

  test('MCP over HTTP takes and reads documents, and never opens a path', async () => {
    const use = await overHttp();
    const base64 = sample('scan.pdf').content.toString('base64');
    const { sessionId } = (await use('session_start', { record: false, files: [{ name: 'scan.pdf', base64 }] }))
      .structuredContent;
    const read = await use('computer_files', { sessionId, name: 'scan.pdf' });
    expect(read.content).toMatchObject([{ text: expect.stringContaining('The bill is') }, { type: 'image' }]);
    const files = [{ path: samplePath('form.pdf') }];
    for (const refused of [
      await use('computer_put_files', { sessionId, files }),
      await use('session_start', { files }),
    ]) {
      expect(refused).toMatchObject({
        isError: true,
        structuredContent: { message: expect.stringContaining('cannot see') },
      });
    }
    await use('computer_put_files', { sessionId, files: [{ name: 'raw.bin', base64: 'AAEC' }] });
    expect((await use('computer_files', { sessionId, name: 'raw.bin' })).content[1].resource.blob).toBe('AAEC');
    await use('session_stop', { sessionId });
  });

  test("MCP over stdio takes a path in the project's folder, and no other", async () => {
    const cwd = scratchFolder();
    mkdirSync(join(cwd, 'in'));
    for (const name of ['in/list.csv', '.env']) writeFileSync(join(cwd, name), 'a;b');
    symlinkSync(samplePath('form.pdf'), join(cwd, 'link.pdf'));
    const env = { HOME: cwd, AGENT_COMPUTER_API_KEY: server.apiKey };
    const args = [CLI, 'mcp', '--server', server.url];
    const use = await connect(
      new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: 'ignore' }),
    );
    const { id: sessionId } = await start();
    const put = async (path) => (await use('computer_put_files', { sessionId, files: [{ path }] })).structuredContent;
    expect(await put('in/list.csv')).toMatchObject({ files: [{ name: 'list.csv', size: 3 }] });
    for (const path of ['.env', 'link.pdf', samplePath('form.pdf')])
      expect(await put(path)).toMatchObject({ error: 'forbidden' });
  });

  test('a batch stops at its first failure, says what was done, and is not done twice', async () => {
    const session = await start({ startUrl: site.add(COUNTER) });
    const { done, observation } = await session.doAll([click('Add'), click('Add')]);
    expect(done).toHaveLength(2);
    expect(observation.text).toContain('Count: 2');

    const actions = [click('Add'), { type: 'click', ref: 'e999' }, click('Add')];
    const send = () =>
      server.api.post(`/api/sessions/${session.id}/batches`, { actions }, { 'idempotency-key': 'once' });
    const { status, body } = await send();
    expect(status).toBe(422);
    expect(body.message).toMatch(/^Action 2 of 3 failed: .* The first was done\. The rest were not tried\.$/);
    expect(body.detail).toMatchObject({
      index: 1,
      done: [{}],
      observation: { text: expect.stringContaining('Count: 3') },
    });
    expect((await send()).body).toEqual(body);

    const words = ['click', 'role=button', 'name=Add', 'then', 'click', 'ref=e999'];
    const printed = await cli('sessions', 'do', session.id, ...words);
    expect(printed).toMatchObject({ code: 1, stdout: expect.stringMatching(/^1\. Done\..*Count: 4/s) });
    await expect(session.doAll(Array(51).fill(click('Add')))).rejects.toMatchObject({ code: 'invalid_request' });
    await expect(session.doAll([{ type: 'ask_human', reason: 'Help' }])).rejects.toThrow('sent alone');
  });

  test('nobody gets between the actions of a batch but a person, whose page it does not see', async () => {
    const session = await start({ startUrl: site.add(COUNTER) });
    const batch = session.doAll([click('Add'), { type: 'wait', ms: 60_000 }, click('Add')]).catch((error) => error);
    await expect.poll(async () => (await session.observe()).text).toContain('Count: 1');
    await expect
      .poll(async () => (await server.api.get(`/api/sessions/${session.id}/events`)).body.events.at(-1).summary)
      .toMatch(/^Click/);
    const other = session.do(click('Add')).catch((error) => error);
    await expect.poll(async () => (await session.info()).control.waiting).toHaveLength(1);
    const fence = await session.takeOver();
    expect(await other).toMatchObject({ code: 'control_held' });
    expect(await batch).toMatchObject({ code: 'control_held', detail: { index: 1, done: [{}] } });
    expect((await batch).detail.observation).toBeUndefined();
    await expect(session.writeFile('a.txt', 'a')).rejects.toMatchObject({ code: 'control_held' });
    expect((await session.doAll([click('Add')], { fence })).observation.text).toContain('Count: 2');
  });

  test("a batch works on a room's computer, with a lease and without", async () => {
    const room = await sdkOf(server).createRoom({ startUrl: site.add(COUNTER) });
    onTestFinished(() => room.delete());
    const lease = await room.lease();
    expect((await lease.doAll([click('Add'), click('Add')])).observation.text).toContain('Count: 2');
    await lease.release();
    expect(
      (
        await sdkOf(server)
          .getSession(lease.id)
          .doAll([click('Add')])
      ).observation.text,
    ).toContain('Count: 3');
  });

  test('MCP tells only what changed, in its text and in its data alike', async () => {
    const use = await overHttp();
    const { id: sessionId } = await start({ startUrl: site.add(COUNTER) });
    const page = await use('computer_observe', { sessionId });
    await use('computer_observe', { sessionId, find: 'Line 7' });
    const changed = await use('computer_do', { sessionId, actions: [click('Add'), click('Add')] });
    expect(changed.content[0].text).toContain('Count: 2');
    expect(dataOf(changed)).toMatchObject({ isWhole: false, done: [{}, {}] });
    expect(JSON.stringify(changed)).not.toContain('More 9');

    const failed = await use('computer_do', { sessionId, actions: [click('Add'), { type: 'click', ref: 'e999' }] });
    expect(failed).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/Action 2 of 2.*Count: 3/s) }],
    });
    const whole = await use('computer_do', { sessionId, action: click('Add'), whole: true });
    expect(dataOf(whole).observation.elements).toEqual(dataOf(page).elements);
    expect(whole.content[0].text).toContain('More 9');
  });

  test('a model key that is an ordinary word is not hidden, and a real one is', async () => {
    const startUrl = site.add('<p>There are none left for sk-live-83kd02');
    const seenWith = async (apiKey) =>
      (
        await (
          await start({ startUrl, model: { id: 'openai-compatible/a', apiKey, baseUrl: model.baseUrl } })
        ).observe()
      ).text;
    expect(await seenWith('none')).toContain('There are none left');
    expect(await seenWith('sk-live-83kd02')).toContain('left for [hidden]');
  });
});
