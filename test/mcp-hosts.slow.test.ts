import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startHostModel } from './support/host-models.ts';
import { listen } from './support/loopback.ts';
import { connectHost, textOf } from './support/mcp.ts';
import { skipWithout } from './support/programs.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, newDataDir, noBrowser, runCli, serve } from './support/server.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

const HOSTS = fileURLToPath(new URL('../.cache/mcp-hosts/', import.meta.url));
const CLAUDE = `${HOSTS}node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`;
const CODEX = `${HOSTS}node_modules/.bin/codex`;
const NODE_22 = `${HOSTS}node/bin/node`;
const noHosts = skipWithout('the MCP hosts (.ci/install-mcp-hosts)', existsSync(CLAUDE) && existsSync(NODE_22));

const QUIET_CODEX = [
  'analytics.enabled',
  'feedback.enabled',
  'check_for_update_on_startup',
  'features.plugins',
  'features.apps',
].map((name) => `${name}=false`);
const asFlags = (settings) => settings.flatMap((setting) => ['-c', setting]);

/** The suite's other scenarios call tools, prompts and resources that only its own sample server has. */
const SCENARIOS = [
  ...['server-initialize', 'ping', 'logging-set-level', 'tools-list', 'resources-list'],
  ...['server-sse-multiple-streams', 'dns-rebinding-protection'],
];

describe('mcp install', () => {
  const read = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

  test("it writes each host's own file, with whole paths", async () => {
    const cwd = scratchFolder();
    mkdirSync(join(cwd, '.cursor'));
    mkdirSync(join(cwd, 'in'));
    writeFileSync(join(cwd, 'kept.json'), '{"mcpServers": {"other": {"command": "x"}}}', { mode: 0o640 });
    symlinkSync(join(cwd, 'kept.json'), join(cwd, '.cursor/mcp.json'));
    await runCli(['mcp', 'install', 'cursor', '--share', 'in', '--allow-private', '127.0.0.1:3000'], { cwd });
    const { other, 'agent-computer': ours } = read(cwd, 'kept.json').mcpServers;
    expect([other, statSync(join(cwd, 'kept.json')).mode & 0o777]).toEqual([{ command: 'x' }, 0o640]);
    expect(ours.command).toMatch(/^\/.*node$/);
    expect(ours.args).toEqual([CLI, 'mcp', '--share', join(cwd, 'in'), '--allow-private', '127.0.0.1:3000']);
    const again = await runCli(['mcp', 'install', 'cursor', '--store', 'st'], { cwd });
    expect(again.stderr).toMatch(/Updated .*Kept --share/s);
    expect(read(cwd, 'kept.json').mcpServers['agent-computer'].args).toEqual([
      ...ours.args,
      '--store',
      join(cwd, 'st'),
    ]);

    await runCli(['mcp', 'install', 'vscode', '--project'], { cwd });
    expect(read(cwd, '.vscode/mcp.json').servers['agent-computer']).toMatchObject({ type: 'stdio' });
    const { stdout } = await runCli(['mcp', 'install', 'claude-desktop'], { env: { WSL_DISTRO_NAME: 'Ubuntu' } });
    expect(JSON.parse(stdout).mcpServers['agent-computer'].command).toBe('wsl.exe');
  });

  test('it leaves alone a file that it cannot read', async () => {
    const file = join(scratchFolder(), 'config.json');
    const bytes = Buffer.from('{"a": "café"}', 'latin1');
    writeFileSync(file, bytes);
    const { code, stderr } = await runCli(['mcp', 'install', 'claude-desktop', '--host-config', file]);
    expect([code, readFileSync(file)]).toEqual([2, bytes]);
    expect(stderr).toContain('was left as it is: it is not UTF-8');
  });

  test.each([
    ['--max-spend', 'lots', '--max-spend: must be dollars'],
    ['--secrets-file', 'nope.json', 'no such file'],
    ['--port', 'abc', '--port must be'],
  ])('it refuses %s %s', async (flag, value, problem) => {
    const refused = await runCli(['mcp', 'install', 'cursor', flag, value]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) });
  });
});

test.skipIf(noBrowser)('a host that comes back with a new flag gets a server that has it', async () => {
  const [dataDir, site] = [await newDataDir(), await startSmallSite()];
  onTestFinished(site.close);
  async function visit(...flags) {
    const args = [CLI, 'mcp', '--data-dir', dataDir, '--demo-shop', 'off', '--warm', '0', ...flags];
    const env = { HOME: scratchFolder() };
    const host = await connectHost(new StdioClientTransport({ command: process.execPath, args, env }));
    const started = await host.use('session_start', { startUrl: site.url, record: false });
    await host.close();
    return textOf(started);
  }
  const running = join(dataDir, 'running.json');
  onTestFinished(async () => {
    process.kill(JSON.parse(readFileSync(running, 'utf8')).pid);
    await vi.waitUntil(() => !existsSync(running), 30_000);
  });
  expect(await visit()).toMatch(/^egress_denied/);
  expect(await visit('--allow-private', site.endpoint)).toMatch(/^Session .*Count: 0/s);
});

describe.skipIf(noBrowser || noHosts)('real hosts', () => {
  let server;
  let site;
  let deadEnd;

  beforeAll(async () => {
    site = await startSmallSite();
    deadEnd = await listen((_, response) => response.writeHead(403).end());
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
  });
  afterAll(() => Promise.all([site.close(), deadEnd.close()]));

  /** Whatever a program would send beyond loopback goes to a proxy that passes nothing on. */
  function run(file, args, home = scratchFolder(), more = {}) {
    const offline = { HTTPS_PROXY: deadEnd.url, HTTP_PROXY: deadEnd.url, NO_PROXY: '127.0.0.1,localhost' };
    const env = { PATH: process.env.PATH, HOME: home, DO_NOT_TRACK: '1', ...offline, ...more };
    const running = promisify(execFile)(file, args, { cwd: home, env });
    running.child.stdin.end();
    onTestFinished(() => running.child.kill());
    return running;
  }

  async function chatThrough(host, start) {
    const model = await startHostModel([
      ['session_start', { startUrl: site.url }],
      ['computer_do', { action: ADD_ONE }],
      ['computer_screenshot', {}],
      ['computer_do', { action: { type: 'ask_human', reason: 'Log in' } }],
      ['session_stop', {}],
    ]);
    onTestFinished(model.close);
    const home = scratchFolder();
    expect(await runCli(['mcp', 'install', host, '--data-dir', server.dataDir], { cwd: home })).toMatchObject({
      code: 0,
    });
    await start(model.url, home);

    const sent = JSON.stringify(model.seen.request);
    for (const words of [
      'Your user can watch at',
      '+ Count: 1',
      'image/jpeg',
      'Give your user this link',
      'Stopped by',
    ])
      expect(sent.includes(words), words).toBe(true);
    expect(sent.match(/"elements\\*":|"jws\\*":/)).toBeNull();
    const tool = JSON.stringify(model.seen.tools.find(({ name }) => name?.endsWith('computer_do')));
    for (const words of ['ask_human(reason', 'Words of its row']) expect(tool).toContain(words);
  }

  test('Claude Code shows its model the page, the picture and the link', () =>
    chatThrough('claude-code', (url, home) =>
      run(CLAUDE, ['--print', 'Add one', '--allowedTools', 'mcp__agent-computer'], home, {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: 'key',
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_TELEMETRY: '1',
        DISABLE_AUTOUPDATER: '1',
      }),
    ));

  test('Codex does too', () =>
    chatThrough('codex', (url, home) => {
      const settings = [
        'model="stand-in"',
        'model_provider="local"',
        `model_providers.local={name="local",base_url="${url}/v1",wire_api="responses"}`,
        ...QUIET_CODEX,
        'mcp_servers.agent-computer.required=true',
        'mcp_servers.agent-computer.startup_timeout_sec=90',
        'mcp_servers.agent-computer.default_tools_approval_mode="approve"',
      ];
      const args = ['exec', '--skip-git-repo-check', ...asFlags(settings), 'Add one'];
      return run(CODEX, args, home);
    }));

  test('Codex signs in with OAuth', async () => {
    const home = scratchFolder();
    const settings = [...QUIET_CODEX, 'mcp_oauth_credentials_store="file"', `mcp_servers.ours.url="${server.url}/mcp"`];
    const login = run(CODEX, [...asFlags(settings), 'mcp', 'login', 'ours'], home, { BROWSER: 'true' });
    let printed = '';
    for (const output of [login.child.stdout, login.child.stderr]) output.on('data', (text) => (printed += text));
    await expect.poll(() => printed).toMatch(/\/oauth\/authorize\?\S+\s/);
    const [query] = /(?<=\/oauth\/authorize)\S+/.exec(printed);
    await fetch((await server.api.post(`/api/oauth/consent${query}`, { isAllowed: true })).body.redirectUrl);
    await login;
    expect(readFileSync(join(home, '.codex/.credentials.json'), 'utf8')).toContain('ac_oauth_access_');
  });

  test.each(SCENARIOS)('the official conformance suite passes %s', async (scenario) => {
    const args = ['server', '--url', `${server.url}/mcp`, '--scenario', scenario];
    const { stdout } = await run(NODE_22, [`${HOSTS}node_modules/.bin/conformance`, ...args]);
    expect(stdout).toMatch(/Passed: [1-9].* 0 failed/);
  });
});
