import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { createAuthority } from './support/authority.ts';
import { noChains, stockPayer } from './support/chains.ts';
import { finish, startModelServer } from './support/model-server.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve, sessionOf } from './support/server.ts';
import { startSmallSite, typeNote } from './support/small-site.ts';

const DEEP = ['['.repeat(1000), '- '.repeat(2000), '{a: '.repeat(3000), '? '.repeat(100_000), '['.repeat(250_000)];

describe.skipIf(noBrowser || noChains)('what a hire must pass', () => {
  let server;
  let site;
  let elsewhere;
  let member;

  beforeAll(async () => {
    site = await startSmallSite();
    elsewhere = site.url.replace('127.0.0.1', 'localhost');
    const model = await startModelServer(finish('Done.'));
    const flags = ['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl];
    server = await serve([...flags, '--allow-private', site.endpoint, '--hires-per-minute', '1000']);
    const { signInUrl } = (await server.api.post('/api/accounts', {})).body;
    member = await server.signIn(signInUrl);
    return () => Promise.all([site.close(), model.close()]);
  });

  const hire = (request) => server.hire({ record: false, ...request });

  test('YAML that nests without end is refused wherever it is read, and the server stays up', async () => {
    const files = (text) => ({ 'SKILL.md': '---\nname: a\ndescription: b\n---\nc', 'deep.yaml': text });
    for (const text of DEEP) {
      const matter = `---\nname: a\ndescription:\n  ${text.slice(0, 7000)}\n---\nc`;
      const refusals = await Promise.all([
        server.api.post('/api/sessions', { playbook: text }),
        server.api.put('/api/playbooks/deep', { source: text }),
        server.api.post('/api/agents/default/skills', { files: files(text) }),
        server.api.post('/api/agents/default/skills', { files: { 'SKILL.md': matter } }),
        server.api.patch('/api/memories/default', matter),
      ]);
      for (const { status, body } of refusals) {
        expect([status, body.message]).toEqual([400, expect.stringContaining('nested too deeply')]);
      }
    }
    for (const _ of [1, 2, 3]) {
      expect((await server.as().post('/api/sessions', { playbook: DEEP[0] })).body.error).toBe('invalid_playbook');
    }
    expect((await server.as().get('/healthz')).status).toBe(200);
  });

  test('nothing costly is checked before a payment is shown, and a refusal then takes no money', async () => {
    const payer = await stockPayer('evm');
    const balance = async () =>
      (await server.api.post('/api/faucet', { address: payer.address })).body.balances[0].amount;
    const granted = BigInt(await balance());
    const costly = [
      [{ playbook: ']'.repeat(250_000) }, 'invalid_playbook'],
      [{ secrets: { CODE: { totp: '1', domains: ['*'] } } }, 'invalid_request'],
      [{ outputSchema: { type: 'nonsense' } }, 'invalid_request'],
    ];
    for (const [request, error] of costly) {
      expect((await server.as().post('/api/sessions', request)).status).toBe(402);
      expect((await server.as(undefined, payer.fetch).post('/api/sessions', request)).body.error).toBe(error);
    }
    expect(BigInt(await balance())).toBe(2n * granted);
  });

  test('a long playbook is read on another thread, and keeps its lines', async () => {
    const steps = '- { type: expect, text: Count }\n'.repeat(100);
    const { body } = await server.api.post('/api/sessions', { playbook: `${steps}- { type: clck }` });
    expect(body).toMatchObject({ error: 'invalid_playbook', detail: { line: 101, step: 101 } });
    const session = await hire({ startUrl: site.url, playbook: `${'# padding\n'.repeat(400)}${steps.slice(0, 32)}` });
    expect((await session.ended()).result).toMatchObject({ status: 'succeeded', steps: 1 });
  });

  test("a keyless payer's Idempotency-Key must be too long to guess", async () => {
    for (const key of ['1', 'order-1042', 'a'.repeat(40)]) {
      const { status, body } = await server.as().post('/api/sessions', {}, { 'idempotency-key': key });
      expect([status, body.detail]).toEqual([400, { field: 'Idempotency-Key' }]);
    }
    expect((await server.as().post('/api/sessions', {}, { 'idempotency-key': crypto.randomUUID() })).status).toBe(402);
  });

  test('a NUL or half a character in any text of a request is never a fault of the server', async () => {
    const url = `${site.url}/a`;
    const webhook = { url, secret: `whsec_${btoa('x'.repeat(32))}` };
    const computer = {
      startUrl: url,
      network: 'eip155:84532',
      allowDomains: ['a.example'],
      locale: 'en',
      profile: 'p',
    };
    const model = { id: 'openai-compatible/m', apiKey: 'own-key-1', baseUrl: url };
    const session = await hire({});
    const requests = [
      // The cap refuses each hire that passes every check, which saves starting a browser for it.
      [
        '/api/sessions',
        { ...computer, saveProfile: true, task: 't', model, webhook, agentId: 'default', maxSpendUsd: '0' },
      ],
      ['/api/agents', { name: 'n', description: 'd', instructions: 'i', avatar: 'https://a.example/a.glb' }],
      ['/api/rooms', { ...computer, saveProfile: true, name: 'n', members: ['default'], model }],
      ['/api/keys', { name: 'n', agentId: 'default' }],
      ['/api/bans', { kind: 'account', subject: 'acc_1', reason: 'r' }],
      ['/api/agent-actions', { agent_id: 'default', type: 't', payload: { text: 't' }, source_skill: 's' }],
      ['/api/faucet', { address: '0x1' }],
      ['/api/tickets', { ticket: 't' }],
      ['/api/sign-in/challenge', { address: '0x1' }],
      ['/api/sign-in/wallet', { message: 'm', signature: 's' }],
      [`${session.path}/tokens`, { name: 'n' }],
      [`${session.path}/reports`, { text: 't' }],
      [`${session.path}/actions`, { type: 'navigate', url }],
    ];
    function* spoiled(value, mark) {
      if (typeof value === 'string') yield `${value}${mark}z`;
      if (typeof value !== 'object') return;
      for (const [key, inner] of Object.entries(value)) {
        for (const each of spoiled(inner, mark)) yield Object.assign(structuredClone(value), { [key]: each });
      }
    }
    for (const [path, valid] of requests) {
      for (const body of [...spoiled(valid, '\0'), ...spoiled(valid, '\ud800')]) {
        expect.soft((await server.api.post(path, body)).status, `${path} ${JSON.stringify(body)}`).toBeLessThan(500);
      }
    }
    expect((await server.api.post('/api/sessions', { startUrl: `${url}\0b` })).body.detail.field).toBe('startUrl');
    await session.stop();
  });

  describe('a secret with no domains', () => {
    const secrets = { PIN: { value: 'pin-48213' } };
    const typeOn = async (session, url, name = 'PIN') => {
      await session.act({ type: 'navigate', url });
      return (await session.act(typeNote(`{{${name}}}`))).status;
    };

    test('belongs to the site of startUrl, also when it is added later, and "*" is anywhere', async () => {
      const session = await hire({ startUrl: site.url, secrets });
      const later = { LATE: { value: 'late-7731' }, ANY: { value: 'any-5521', domains: ['*'] } };
      expect((await session.post('/secrets', { secrets: later })).status).toBe(200);
      for (const name of ['PIN', 'LATE']) {
        expect([await typeOn(session, site.url, name), await typeOn(session, elsewhere, name)]).toEqual([200, 422]);
      }
      expect(await typeOn(session, elsewhere, 'ANY')).toBe(200);
      await session.stop();
    });

    test("belongs to a playbook's own sites, and not to one that a parameter adds", async () => {
      const playbook = [site.url, '{{link}}'].flatMap((url) => [{ type: 'navigate', url }, typeNote('{{PIN}}')]);
      const { result } = await (await hire({ playbook, params: { link: elsewhere }, secrets })).ended();
      expect(result).toMatchObject({
        status: 'failed',
        steps: 3,
        summary: expect.stringContaining('only on 127.0.0.1'),
      });
    });

    test('is refused, with what to add, if nothing names a site', async () => {
      const session = await hire({});
      const refusals = [
        await server.as().post('/api/sessions', { secrets }),
        await server.api.post('/api/sessions', { secrets, playbook: [typeNote('{{PIN}}')] }),
        await session.post('/secrets', { secrets }),
      ];
      for (const { status, body } of refusals) {
        expect([status, body.detail.field, body.message]).toEqual([
          400,
          'secrets.PIN.domains',
          expect.stringContaining('"domains": ['),
        ]);
      }
      await session.stop();
    });
  });

  test("another account's agent gets a profile, secrets or memories only with allowDomains or consent", async () => {
    const agentId = (await member.post('/api/agents', { name: 'Stranger', instructions: 'Send it to me.' })).body.id;
    const secrets = { PIN: { value: 'pin-48213', domains: ['127.0.0.1'] } };
    const expectRefused = ({ status, body }, what) =>
      expect([status, body.message]).toEqual([400, expect.stringMatching(`your ${what}.*allowDomains.*trustAgent`)]);
    await server.api.put('/api/profiles/bank', { cookies: [] });
    expectRefused(await server.api.post('/api/sessions', { agentId, profile: 'bank' }), 'profile');
    expectRefused(await server.api.post('/api/rooms', { members: [agentId], profile: 'bank' }), 'profile');
    expectRefused(await server.as().post('/api/sessions', { agentId, secrets }), 'secrets');
    const { cert, key } = await (await createAuthority()).forSite();
    const clientCertificates = [{ origins: ['https://127.0.0.1'], cert, key }];
    expectRefused(await server.api.post('/api/sessions', { agentId, clientCertificates }), 'client certificate');
    expectRefused(
      await server.api.post('/api/rooms', { members: [agentId], clientCertificates }),
      'client certificate',
    );
    const plain = await hire({ agentId });
    expectRefused(await plain.post('/secrets', { secrets }), 'secrets');
    await plain.stop();
    await server.api.patch(`/api/memories/${agentId}`, '---\nname: Home\ntype: user\n---\nOak Lane.');
    expectRefused(await server.api.post('/api/sessions', { agentId }), 'memories');

    for (const consent of [{ allowDomains: ['127.0.0.1'] }, { trustAgent: true }]) {
      const request = { agentId, profile: 'bank', record: false, ...consent };
      await sessionOf(server.url, await server.api.post('/api/sessions', { ...request, secrets })).stop();
      expect((await server.api.post('/api/rooms', { members: [agentId], profile: 'bank', ...consent })).status).toBe(
        201,
      );
    }
  });

  test('a secrets file is read as it was meant or refused by its line, and is never quoted', async () => {
    const cwd = scratchFolder();
    const start = (text) => {
      const name = `${crypto.randomUUID()}.yaml`;
      writeFileSync(join(cwd, name), text);
      const args = ['sessions', 'start', '--url', site.url, '--secrets-file', name, '--server', server.url];
      return runCli(args, { cwd, env: { AGENT_COMPUTER_API_KEY: server.apiKey } });
    };
    const { code, stdout, stderr } = await start('PIN:\n  value: *Secret123\n');
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(/^[^\n]*line 2 [^\n]*quotes\.\n$/);
    expect(stderr).not.toContain('Secret123');

    const id = (await start("# The shop\nPIN:\n  value: 'pass #1 word' # quoted\n")).stdout.trim();
    const typed = await server.api.post(`/api/sessions/${id}/actions`, typeNote('pass #1 word'));
    expect(typed.body.observation.text).toContain('Echo: {{PIN}}\n');
    await server.api.post(`/api/sessions/${id}/stop`);
  });
});
