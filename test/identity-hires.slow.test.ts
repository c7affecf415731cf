import { createPrivateKey } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { verify } from 'web-bot-auth';
import { verifierFromJWK } from 'web-bot-auth/crypto';
import { authority, noHttps, openSecureSite } from './support/https.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, runCli, serve } from './support/server.ts';
import { button, signIn } from './support/site.ts';

const PASSPHRASE = 'plum-tree-4471';

describe.skipIf(noHttps)('a hire that says who it is', () => {
  const cwd = scratchFolder();
  const file = (name) => join(cwd, name);
  const certFlags = ['--client-cert', 'ann.crt', '--client-cert', 'ann.key', '--client-cert-passphrase-file', 'pass'];
  const visits = [];
  let [server, portal, ann, key, env] = [];

  /** Checks the newest visit as a site does, which knows nothing but the request. */
  async function identify() {
    const visit = visits.pop();
    const directory = /^agent="(.*)";type=jwks_uri$/.exec(visit.headers['signature-agent'])[1];
    const [jwk] = (await (await fetch(directory)).json()).keys;
    await verify(visit, await verifierFromJWK(jwk));
    expect(visit.headers['signature-input']).toContain(`keyid="${jwk.kid}"`);
    return { user: visit.user, keyId: jwk.kid, directory };
  }

  beforeAll(async () => {
    function note({ url, method, headers, socket }, response) {
      visits.push({ url: portal.url + url, method, headers, user: socket.getPeerCertificate().subject.CN });
      response.end('Welcome');
    }
    portal = await openSecureSite(note, { requestCert: true, ca: authority.cert });
    server = await serve(['--price', '0', '--allow-private', portal.endpoint, '--trust-ca', authority.file]);
    env = { HOME: cwd, AGENT_COMPUTER_API_KEY: server.apiKey };
    ann = await authority.forClient('ann');
    key = createPrivateKey(ann.key).export({
      type: 'pkcs8',
      format: 'pem',
      cipher: 'aes-256-cbc',
      passphrase: PASSPHRASE,
    });
    const files = {
      'ann.crt': ann.cert,
      'ann.key': key,
      pass: `${PASSPHRASE}\n`,
      'job.yaml': '- { type: wait, text: Welcome }',
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(file(name), text);
  });

  test("signs with its own agent's key, as the receipt and the verifier say", async () => {
    const agent = (await server.api.post('/api/agents', { name: 'Clerk' })).body;
    const clientCertificates = [{ origins: [portal.url], cert: ann.cert, key, passphrase: PASSPHRASE }];
    const terms = { startUrl: portal.url, clientCertificates, record: false };
    const session = await server.hire({ ...terms, agentId: agent.id, signRequests: true });
    const { user, ...signedRequests } = await identify();
    expect([user, signedRequests.directory]).toEqual([
      'ann',
      `${server.url}/api/agents/${agent.id}/signature-directory`,
    ]);
    const [other] = (await server.as().get('/api/agents/default/signature-directory')).body.keys;
    expect(other.kid).not.toBe(signedRequests.keyId);
    await session.stop();
    const bundle = (await session.get('/bundle')).body;
    expect(bundle.receipt.signedRequests).toEqual(signedRequests);
    expect(JSON.stringify(bundle)).not.toMatch(new RegExp(`PRIVATE KEY|${PASSPHRASE}`));
    writeFileSync(file('bundle.json'), JSON.stringify(bundle));
    writeFileSync(file('jwks.json'), JSON.stringify((await server.api.get('/.well-known/jwks.json')).body));
    const { stdout } = await runCli(['verify', 'bundle.json', '--jwks', 'jwks.json'], { cwd });
    expect(stdout).toContain(`signed as Clerk, with key ${signedRequests.keyId}`);

    const unsigned = await server.hire(terms);
    expect(visits.pop().headers.signature).toBeUndefined();
    await unsigned.stop();
    expect((await unsigned.get('/receipt')).body.receipt.signedRequests).toBeUndefined();
  });

  test('is refused with a reason where it cannot hold', async () => {
    const given = { origins: [portal.url], cert: ann.cert, key };
    const refusals = [
      ['/api/sessions', { clientCertificates: [given] }, /clientCertificates.0: the passphrase is missing/],
      ['/api/sessions', { clientCertificates: [given, given] }, /same origin/],
      ['/api/sessions', { clientCertificates: [{ ...given, origins: ['portal.test'] }] }, /must be an origin/],
      ['/api/sessions', { tier: 'desktop', signRequests: true }, /browser tier|no desktop tier/],
      ['/api/rooms', { signRequests: true }, /share one browser/],
    ];
    for (const [path, request, why] of refusals)
      expect((await server.api.post(path, request)).body.message).toMatch(why);
    expect((await server.as().get('/api/agents/nobody/signature-directory')).status).toBe(404);
  });

  test('can be made by `run`, and by an MCP host whose model never sees the key', async () => {
    const words = ['run', '--server', server.url, '--url', portal.url, '--playbook', 'job.yaml', '--sign-requests'];
    expect(await runCli([...words, ...certFlags], { cwd, env })).toMatchObject({ code: 0 });
    expect((await identify()).user).toBe('ann');

    const args = [CLI, 'mcp', '--server', server.url, ...certFlags, '--client-cert-origin', portal.url];
    const host = new Client({ name: 'test', version: '1' });
    await host.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));
    onTestFinished(() => host.close());
    await host.callTool({
      name: 'session_start',
      arguments: { startUrl: portal.url, signRequests: true, record: false },
    });
    expect((await identify()).user).toBe('ann');
  });

  test('can be made on the site, whose verifier shows the key', async () => {
    const page = await signIn(server, '/hire');
    await page.getByText('By hand').click();
    await page.getByLabel('Start page').fill(portal.url);
    await page.getByLabel('Sign its requests').check();
    await page.getByText('Bring a client certificate').click();
    await page.getByLabel('Certificate and key').setInputFiles([file('ann.crt'), file('ann.key')]);
    await page.getByLabel('Its passphrase').fill(PASSPHRASE);
    await page.getByLabel('Shown only to').fill(portal.url);
    await button(page, 'Hire the computer').click();
    await page.waitForURL(/live/);
    expect((await identify()).user).toBe('ann');

    await page.goto(`${server.url}/verify`);
    await page.locator('input[type=file]').setInputFiles(file('bundle.json'));
    await page.getByText('Signed as Clerk, with key').waitFor();
  });

  test("stores and logs no key in clear, and a backup keeps the agent's", async () => {
    const room = await server.api.post('/api/rooms', { clientCertificates: [{ origins: [portal.url], ...ann }] });
    expect(room.status).toBe(201);
    await server.stop();
    expect(await runCli(['db', 'backup', 'backup', '--data-dir', server.dataDir], { cwd })).toMatchObject({ code: 0 });
    const tables = readdirSync(file('backup/tables')).map((name) => {
      const bytes = readFileSync(file(`backup/tables/${name}`));
      return [name, String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes)];
    });
    expect(tables.find(([name]) => name.startsWith('request_keys'))[1]).toContain('default');
    const kept = JSON.stringify([tables, room.body, server.logs()]);
    for (const secret of ['PRIVATE KEY', PASSPHRASE, ann.key.split('\n')[2], key.split('\n')[2]])
      expect(kept).not.toContain(secret);
  });
});
