import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { verifyReceipt } from '../src/sdk/index.ts';
import { noChains, stockPayer } from './support/chains.ts';
import { usdcBalance } from './support/main-job.ts';
import { dataOf } from './support/mcp.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, client, newDataDir, noBrowser, runCli, serve } from './support/server.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

const hosts = [];
afterEach(() => Promise.all(hosts.splice(0).map((host) => host.close())));

async function connect(transport) {
  const host = new Client({ name: 'test', version: '1' });
  await host.connect(transport);
  hosts.push(host);
  const use = (name, input, { _meta, ...options } = {}) =>
    host.callTool({ name, arguments: input, _meta }, undefined, { timeout: 80_000, ...options });
  const start = async (input, options) => {
    const started = await use('session_start', input, options);
    expect(started.isError, started.content[0].text).toBeFalsy();
    return started.structuredContent;
  };
  return Object.assign(host, { use, start });
}

function overStdio(args, env = {}) {
  const cwd = scratchFolder();
  return connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI, 'mcp', ...args],
      cwd,
      env: { HOME: cwd, ...env },
      stderr: 'ignore',
    }),
  );
}

function overHttp(url, apiKey) {
  const headers = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  return connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }));
}

describe.skipIf(noBrowser || noChains)('MCP, on a paid server', () => {
  let server;
  let site;
  let model;

  beforeAll(async () => {
    site = await startSmallSite();
    model = await startModelServer(({ index, news }) => {
      if (news.includes('Log me in')) return call('ask_human', { reason: 'Type your password' });
      return index % 2 === 0 ? call('click', { target: ADD_ONE.target }) : finish('Added.');
    });
    server = await serve(['--allow-private', site.endpoint, '--model-base-url', model.baseUrl], {
      env: { ANTHROPIC_API_KEY: 'key' },
    });
  });
  afterAll(() => Promise.all([site.close(), model.close()]));

  const transports = {
    stdio: () => overStdio(['--server', server.url], { AGENT_COMPUTER_API_KEY: server.apiKey }),
    http: () => overHttp(server.url, server.apiKey),
  };

  test.each(['stdio', 'http'])('every tool works over %s', async (transport) => {
    const host = await transports[transport]();
    const { tools } = await host.listTools();
    const reads = tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name);
    expect(reads).toEqual([
      'session_watch',
      'computer_observe',
      'computer_page_log',
      'computer_screenshot',
      'computer_files',
    ]);

    const { sessionId, ...links } = await host.start({ startUrl: site.url, taskPrompt: 'Add one', keepAlive: true });
    expect(Object.keys(links)).toEqual(['text', 'streamUrl', 'watchUrl', 'controlUrl']);
    const watched = await host.use('session_watch', { sessionId, waitS: 60 });
    expect(watched.structuredContent.result.summary).toBe('Added.');
    const progress = [];
    const acted = await host.use(
      'session_act',
      { sessionId, instruction: 'Again' },
      { onprogress: ({ message }) => progress.push(message) },
    );
    expect(acted.content[0].text).toContain('Added.');
    expect(progress).toContain('Click button "Add one"');

    const { elements } = dataOf(await host.use('computer_observe', { sessionId }));
    const done = await host.use('computer_do', { sessionId, action: { type: 'click', ref: elements[0].ref } });
    expect(done.content[0].text).toContain('Count: 3');
    const missed = await host.use('computer_do', { sessionId, action: { type: 'click', ref: 'e999' } });
    expect(missed).toMatchObject({ isError: true, structuredContent: { error: 'action_failed' } });
    expect((await host.use('computer_screenshot', { sessionId })).content).toMatchObject([
      { type: 'image', mimeType: 'image/jpeg' },
    ]);
    await server.api.put(`/api/sessions/${sessionId}/files/note.txt`, 'hello');
    expect((await host.use('computer_files', { sessionId })).structuredContent.files).toMatchObject([
      { name: 'note.txt' },
    ]);
    expect((await host.use('computer_files', { sessionId, name: 'note.txt' })).content[0].text).toContain('hello');

    const stopped = (await host.use('session_stop', { sessionId })).structuredContent;
    const receipt = await verifyReceipt(stopped, (await server.api.get('/.well-known/jwks.json')).body);
    expect(receipt.payments[0].state).toBe('settled');
  });

  test.each(['stdio', 'http'])("a host that signs pays by x402's MCP transport over %s, once", async (transport) => {
    const open = () => (transport === 'http' ? overHttp(server.url) : overStdio(['--server', server.url]));
    const host = await open();
    expect((await host.listTools()).tools.map(({ name }) => name)).toContain('session_pay');
    const payer = await stockPayer('evm');
    await server.api.post('/api/faucet', { address: payer.address });
    const before = await usdcBalance(server.chain, payer.address);
    const paymentFor = async (challenge) => {
      expect(challenge).toMatchObject({ isError: true, structuredContent: JSON.parse(challenge.content[0].text) });
      return { _meta: { 'x402/payment': JSON.parse(atob(await payer.sign(challenge.structuredContent))) } };
    };

    const payment = await paymentFor(await host.use('session_start', {}));
    const paid = await host.use('session_start', {}, payment);
    const { sessionId } = paid.structuredContent;
    expect(paid._meta['x402/payment-response']).toMatchObject({ success: true, payer: payer.address });
    expect((await host.start({}, payment)).sessionId).toBe(sessionId);
    const stranger = await open();
    expect((await stranger.use('session_start', {}, payment)).structuredContent.error).toBe('payment_used');
    expect((await stranger.use('computer_observe', { sessionId })).structuredContent.error).toBe('not_found');

    expect((await host.use('computer_observe', { sessionId })).isError).toBeFalsy();
    const minute = { sessionId, minute: 5 };
    const held = await host.use('session_pay', minute, await paymentFor(await host.use('session_pay', minute)));
    expect(held.structuredContent.state).toBe('held');
    await host.use('session_stop', { sessionId });
    expect(await usdcBalance(server.chain, payer.address)).toBe(before - 20_000n);
  });

  test('the stdio server pays from its wallet, only under a cap, and stops its sessions when the host goes', async () => {
    const key = generatePrivateKey();
    const env = { AGENT_COMPUTER_WALLET_KEY: key };
    expect((await runCli(['mcp', '--server', server.url], { env })).stderr).toContain('--max-spend');
    await server.api.post('/api/faucet', { address: privateKeyToAddress(key) });
    const host = await overStdio(['--server', server.url, '--max-spend', '0.03'], env);
    const { streamUrl } = await host.start({});
    expect((await host.use('session_start', {})).structuredContent.error).toBe('session_cap_exceeded');

    await host.close();
    const receipt = () => fetch(streamUrl.replace('/stream', '/receipt')).then((response) => response.json());
    await expect
      .poll(receipt)
      .toMatchObject({ receipt: { endReason: 'stopped', payments: [{ payer: privateKeyToAddress(key) }] } });
  });

  test('the sessions of a stdio server that is killed stop too, and a watcher cannot bring that about', async () => {
    const host = await transports.stdio();
    const { sessionId, streamUrl } = await host.start({});
    expect((await fetch(`${streamUrl}&tether=1`)).status).toBe(403);
    await host.use('session_watch', { sessionId });
    process.kill(host.transport.pid, 'SIGKILL');
    await expect.poll(async () => (await server.api.get(`/api/sessions/${sessionId}`)).body.endReason).toBe('stopped');
  });

  test('an instruction that needs a person returns at once with a control link', async () => {
    const host = await transports.http();
    const { sessionId } = await host.start({ startUrl: site.url });
    const { structuredContent } = await host.use('session_act', { sessionId, instruction: 'Log me in' });
    expect(structuredContent).toMatchObject({
      needsHuman: { reason: 'Type your password' },
      controlUrl: expect.stringContaining('ticket='),
    });
    await host.use('session_stop', { sessionId });
  });

  test("an MCP connection cannot be used with another's credential", async () => {
    const { transport } = await transports.http();
    const headers = { 'mcp-session-id': transport.sessionId, accept: 'application/json, text/event-stream' };
    expect((await server.as().post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' }, headers)).status).toBe(404);
  });
});

describe.skipIf(noBrowser)('MCP, with no server', () => {
  test('two hosts share one free server, which outlives the first and exits after the last', async () => {
    const dataDir = await newDataDir();
    const runningPath = join(dataDir, 'running.json');
    const open = (...more) => overStdio(['--data-dir', dataDir, '--exit-when-idle', '8', ...more]);
    const [first, second] = await Promise.all([open(), open()]);
    const [one, two] = await Promise.all([first.start({}), second.start({})]);
    const { url, pid } = JSON.parse(readFileSync(runningPath));
    expect([one, two].map(({ watchUrl }) => new URL(watchUrl).origin)).toEqual([url, url]);
    const api = client(url, readFileSync(join(dataDir, 'owner.key'), 'utf8').trim());

    const third = await open('--allow-private', '127.0.0.1:9');
    expect((await third.use('computer_observe', { sessionId: 'ses_none' })).content[0].text).toMatch(
      new RegExp(`Ignored --allow-private: .*kill ${pid}`),
    );
    expect(one.text + two.text).not.toContain('Ignored');
    await third.close();

    await first.close();
    await expect
      .poll(async () => (await api.get(`/api/sessions/${one.sessionId}`)).body)
      .toMatchObject({ endReason: 'stopped', charged: '0' });
    expect((await second.use('computer_observe', { sessionId: two.sessionId })).isError).toBeFalsy();
    await second.close();
    await expect.poll(() => existsSync(runningPath), { message: `server ${pid} is still running` }).toBe(false);
  });

  test('it answers initialize whatever the server does, and tools say why that did not start', async () => {
    const host = await overStdio(['--chromium', '/no/such/browser']);
    expect((await host.listTools()).tools.length).toBeGreaterThan(0);
    expect((await host.use('session_start', {})).content[0].text).toContain('doctor --fix');
  });
});
