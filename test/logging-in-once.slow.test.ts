import { once } from 'node:events';
import { createServer } from 'node:https';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { decode } from 'jpeg-js';
import { Secret, TOTP } from 'otpauth';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { AgentComputer } from '../src/sdk/index.ts';
import { createAuthority } from './support/authority.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { skipWithoutApps, startWordPress } from './support/real-apps.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, newDataDir, noBrowser, runCli, serve, spawnCli } from './support/server.ts';
import { audit, button, signIn, visit } from './support/site.ts';

const PASSWORD = 'quince-harbour-5512';
const BASIC = Buffer.from(`kim:${PASSWORD}`).toString('base64');
const TOKEN = 'token-7f3a91c4e2';
const WAIT = { timeout: 60_000 };
const totp = new TOTP({ secret: new Secret() });

// The app shows the password in red once it is in, so a red pixel in a picture would be a leak.
const APP = `<!doctype html><title>Payroll</title><body><script type="module">
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const opening = indexedDB.open('auth');
  opening.onupgradeneeded = () => opening.result.createObjectStore('tokens');
  const db = await done(opening);
  const tokens = () => db.transaction('tokens', 'readwrite').objectStore('tokens');
  const answer = await fetch('/me', { headers: { token: await done(tokens().get('mine')) } });
  document.body.innerHTML = answer.ok ? await answer.text() : '<h1>Sign in</h1><form><input aria-label="Code"></form>';
  const field = document.querySelector('input');
  field?.focus();
  if (field) fetch('/asked');
  document.onsubmit = async (event) => {
    event.preventDefault();
    const token = await (await fetch('/token', { method: 'POST', body: field.value })).text();
    await done(tokens().put(token, 'mine'));
    location.reload();
  };
</script>`;

/** A site on HTTPS that asks for a Basic login, then for a one-time code, and keeps its token in IndexedDB. */
async function startPayroll(authority) {
  const seen = [];
  const server = createServer(await authority.forSite(), async (request, response) => {
    const send = (status, body = '', headers = {}) =>
      response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(body);
    if (request.headers.authorization !== `Basic ${BASIC}`)
      return send(401, '', { 'www-authenticate': 'Basic realm="Payroll"' });
    if (request.url === '/token') {
      const token = (await request.toArray()).join('');
      return send(200, totp.validate({ token }) === null ? '' : TOKEN);
    }
    if (request.url === '/me' && request.headers.token !== TOKEN) return send(403);
    seen.push(request.url);
    if (request.url !== '/me') return send(200, APP);
    send(200, `<h1 style="color:blue">Payslips of Kim</h1><h1 style="color:red">${PASSWORD}</h1>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `https://${host}/`, seen, close: () => server.close().closeAllConnections() };
}

function countPixels(jpeg, channel) {
  const { data } = decode(jpeg);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) if (data[at + channel] - data[at + 1] > 120) count++;
  return count;
}

describe.skipIf(noBrowser || skipWithoutApps('WordPress'))('a person logs in once', () => {
  let blog;
  let payroll;
  let model;
  let flags;
  let dataDir;
  let server;
  let computer;
  const secrets = [PASSWORD, BASIC, TOKEN];
  const shown = [];

  beforeAll(async () => {
    const authority = await createAuthority();
    const script = [
      () => call('navigate', { url: payroll.url }),
      call('wait', { text: 'Payslips' }),
      call('screenshot'),
      finish('Seen.'),
    ];
    [blog, payroll, model, dataDir] = await Promise.all([
      startWordPress(),
      startPayroll(authority),
      startModelServer(script),
      newDataDir(),
    ]);
    secrets.push(blog.login.password);
    const hosts = [new URL(blog.url).host, payroll.host].flatMap((host) => ['--allow-private', host]);
    flags = ['--price', '0', '--trust-ca', authority.file, ...hosts];
  }, 300_000);
  afterAll(() => Promise.all([blog, payroll, model].map((each) => each?.close())));

  const holding = (page) => page.locator('[data-takeover=holding]').waitFor();
  const expectNoSecret = (...more) => {
    for (const secret of secrets) expect(JSON.stringify([shown, more])).not.toContain(secret);
  };

  test('to a site with Basic auth, TOTP and an IndexedDB token, by a command that has no server or model', async () => {
    const command = spawnCli([
      'login',
      'work',
      '--url',
      payroll.url,
      '--allow-domain',
      '127.0.0.1',
      '--data-dir',
      dataDir,
      ...flags,
    ]);
    await expect.poll(() => command.output.stderr, WAIT).toContain('Save login');
    const sent = [];
    const prepare = (page) =>
      page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => sent.push(payload)));
    // The command's server stops under the page, as soon as the login is saved.
    const page = await visit(/http\S+ticket=\S+/.exec(command.output.stderr)[0], {
      prepare,
      refusals: ['409', '503', 'net::ERR_'],
    });
    await holding(page);
    await button(page, 'Save login').click();
    await page.getByText('This is still a sign-in page').waitFor();
    await page.getByLabel('User name').fill('kim');
    await page.getByLabel('Password').fill(PASSWORD);
    await audit(page, 'guided-basic');
    await page.getByLabel('Password').press('Enter');
    await expect.poll(() => payroll.seen, WAIT).toContain('/asked');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(sent.filter((message) => message.includes(PASSWORD))).toHaveLength(1);
    secrets.push(totp.generate());
    await page.keyboard.type(`${secrets.at(-1)}\n`);
    await expect.poll(() => payroll.seen, WAIT).toContain('/me');
    await button(page, 'Save login').click();
    const { code, stdout, stderr } = await command.finished;
    expect(stdout, stderr).toMatch(/Saved\. Use it with --profile work\n.*\nwork +127\.0\.0\.1 +\d{4}-/);
    expect(code).toBe(0);
    await page.getByText('Saved the login as profile "work".').first().waitFor();
    shown.push(stdout, stderr);
  });

  test('to WordPress, from the Profiles tab, where cancelling saves nothing', async () => {
    const modelFlags = ['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl];
    server = await serve([...flags, ...modelFlags], { dataDir });
    computer = new AgentComputer(server);
    const guided = { guidedLogin: true, profile: 'other', startUrl: blog.loginUrl, windowed: false };
    const cancelled = await computer.startSession(guided);
    expect(await cancelled.endLogin({ save: false })).toBeNull();
    await cancelled.stop();
    expect((await computer.listProfiles()).map(({ name }) => name)).toEqual(['work']);

    const page = await signIn(server, '/dashboard/profiles');
    await page.getByText(/127\.0\.0\.1 since/).waitFor();
    await page.getByLabel('Save as').fill('work');
    await page.getByLabel('Address of the site').fill(`${blog.url}/wp-admin/profile.php`);
    await audit(page, 'guided-profiles');
    await button(page, 'Log in').click();
    await holding(page);
    await page.locator('canvas:visible').first().waitFor();
    await audit(page, 'guided-wordpress');
    await page.keyboard.type(blog.login.user);
    await page.keyboard.press('Tab');
    await page.keyboard.type(`${blog.login.password}\n`);
    await expect
      .poll(() => page.getByLabel('Address', { exact: true }).inputValue(), WAIT)
      .toMatch(/\/wp-admin\/profile\.php$/);
    await button(page, 'Save login').click();
    await page.getByText('Saved the login as profile "work".').first().waitFor();
    for (const { id } of (await computer.listSessions()).sessions)
      shown.push((await server.api.get(`/api/sessions/${id}/events`)).body);
    expectNoSecret(server.logs());
  });

  const terms = () => ({
    profile: 'work',
    startUrl: `${blog.url}/wp-admin/edit.php`,
    allowDomains: ['127.0.0.1'],
    record: false,
  });

  test('and a model then starts logged in to both, and is shown no secret', async () => {
    const session = await computer.startSession({ ...terms(), task: 'Look at both sites' });
    expect(await session.result()).toMatchObject({ status: 'succeeded', summary: 'Seen.' });
    await session.stop();
    expect(model.requests[0].page).toContain('Howdy, editor');
    const { page, body } = model.requests.at(-1);
    expect(page).toContain('Payslips of Kim');
    const picture = Buffer.from(/base64,([^"]+)/.exec(JSON.stringify(body))[1], 'base64');
    expect(countPixels(picture, 2)).toBeGreaterThan(100);
    expect(countPixels(picture, 0)).toBe(0);
    expectNoSecret(
      model.requests.map(({ text }) => text),
      await session.bundle(),
      server.logs(),
    );
  });

  test('as does a playbook', async () => {
    const playbook = [
      { type: 'expect', text: 'Howdy, editor' },
      { type: 'navigate', url: payroll.url },
      { type: 'expect', text: 'Payslips of Kim' },
    ];
    const session = await computer.startSession({ ...terms(), playbook });
    expect((await session.result()).summary).toBe("Ran the playbook's 3 steps.");
    await session.stop();
    expectNoSecret(await session.bundle(), server.logs());
  });

  test('and an MCP host, which is told when the login has expired', async () => {
    const cwd = scratchFolder();
    const env = { HOME: cwd, AGENT_COMPUTER_API_KEY: server.apiKey };
    const host = new Client({ name: 'test', version: '1' });
    await host.connect(
      new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp', '--server', server.url], cwd, env }),
    );
    onTestFinished(() => host.close());
    const { sessionId } = (await host.callTool({ name: 'session_start', arguments: terms() })).structuredContent;
    async function use(name, input = {}) {
      shown.push(await host.callTool({ name, arguments: { sessionId, ...input } }));
      return shown.at(-1).content[0].text;
    }
    expect(await use('computer_observe')).toContain('Howdy, editor');
    const actions = [
      { type: 'navigate', url: payroll.url },
      { type: 'wait', text: 'Payslips' },
    ];
    expect(await use('computer_do', { actions })).toContain('Payslips of Kim');
    await blog.query("delete from wp_usermeta where meta_key = 'session_tokens'");
    expect(await use('computer_do', { action: { type: 'navigate', url: terms().startUrl } })).toContain(
      `has expired: the site shows its sign-in page. Renew it with: agent-computer login work --url ${terms().startUrl}`,
    );
    await use('session_stop');
    const listed = await runCli(['profiles', 'list', '--server', server.url], { env });
    expect(listed.stdout).toMatch(/work +127\.0\.0\.1/);
    expectNoSecret(server.logs());
  });
});
