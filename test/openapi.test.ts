import { createHash } from 'node:crypto';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, test } from 'vitest';
import { noChains, stockPayer } from './support/chains.ts';
import { signHook } from './support/jobs.ts';
import { noBrowser, serve } from './support/server.ts';
import { signChallenge } from './support/wallet-sign-in.ts';

/** Makes every object of a schema closed, so that a field which the document lacks is a failure. */
function closed(schema) {
  if (Array.isArray(schema)) return schema.map(closed);
  if (typeof schema !== 'object' || schema === null) return schema;
  const copy = Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, closed(value)]));
  return copy.type === 'object' && copy.properties ? { additionalProperties: false, ...copy } : copy;
}

describe.skipIf(noBrowser || noChains)('the OpenAPI document', () => {
  test('fits the real answer of every route that answers in JSON', async () => {
    const server = await serve();
    const { paths, components } = (await server.as().get('/openapi.json')).body;
    const ajv = new Ajv2020({ strict: false, validateFormats: false });
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { responses }]) => ({
        method,
        path,
        responses,
        pattern: new RegExp(`^${path.replace(/\{\w+\}/g, '[^/]+')}$`),
      })),
    );
    const unseen = new Set(
      operations.filter(({ responses }) =>
        Object.entries(responses).some(
          ([status, { content }]) => status !== 'default' && content?.['application/json'],
        ),
      ),
    );

    async function ask(method, path, body, { api = server.api, headers, refused = false } = {}) {
      const answer = await api[method](path, ...(['get', 'delete'].includes(method) ? [] : [body]), headers);
      expect(answer.status >= 400, `${path}: ${JSON.stringify(answer.body)}`).toBe(refused);
      const operation = operations.find(
        (candidate) => candidate.method === method && candidate.pattern.test(path.split('?')[0]),
      );
      const { schema } = operation.responses[refused ? 'default' : answer.status].content['application/json'];
      expect(
        ajv.validate({ ...closed(schema), components }, answer.body),
        `${method} ${path}: ${ajv.errorsText()}`,
      ).toBe(true);
      if (!refused) unseen.delete(operation);
      return answer.body;
    }
    const getAll = (base, ...routes) => Promise.all(routes.map((route) => ask('get', base + route)));

    const wallet = await stockPayer('evm');
    await ask('post', '/api/faucet', { address: wallet.address });
    await ask('post', '/api/sign-in/challenge', {});
    await ask('post', '/api/me/wallets', await signChallenge(server, wallet));
    await ask('post', '/api/sign-in/wallet', await signChallenge(server, wallet));
    await ask('delete', `/api/me/wallets/${wallet.address}`);
    await ask('patch', `/api/accounts/${(await ask('post', '/api/accounts', {})).id}`, { approved: true });
    for (const path of ['/api/keys', '/api/sign-in-links', '/api/signing-keys', '/api/agents/default/registrations'])
      await ask('post', path, {});
    await ask('post', '/api/agents/default/registrations/wallet', { deadline: 0, signature: '0x00' });
    await ask('put', '/api/profiles/shop', { cookies: [] });
    await ask('put', '/api/secrets/PIN', { value: '4471', domains: ['shop.example'] });
    await ask('get', '/api/secrets');
    await server.api.delete('/api/secrets/PIN');
    await ask('patch', `/api/agents/${(await ask('post', '/api/agents', { name: 'Scout' })).id}`, {
      description: 'Looks.',
    });
    await ask('post', '/api/agent-actions', { agent_id: 'default', type: 'speak' });

    const room = `/api/rooms/${(await ask('post', '/api/rooms', { record: false })).id}`;
    await ask('post', `${room}/members`, { agentId: 'default', outside: true });
    await ask('patch', room, { name: 'Office' });
    await ask('post', `${room}/messages`, { text: 'Hello' });
    await ask('put', `${room}/files/a.txt`, 'text');
    await ask('put', `${room}/leases/${(await ask('post', `${room}/leases`)).id}`);
    await ask('delete', `${room}/turns/none`);
    await ask('get', '/api/rooms');
    await getAll(room, '', '/messages', '/files', '/file-text/a.txt');
    await server.api.delete(room);

    const { demo } = await ask('get', '/api/server');
    const playbook = [{ type: 'expect', text: '{{word}}', ms: 1 }];
    const batch = `/api/batches/${(await ask('post', '/api/batches', { playbook, rows: [{ word: 'absent' }] })).id}`;
    await expect.poll(async () => (await ask('get', batch)).endedAt, { timeout: 30_000 }).not.toBeNull();
    await getAll('', '/api/batches', `${batch}/rows`);
    for (const verb of ['resume', 'retry', 'stop']) await ask('post', `${batch}/${verb}`, {});
    const channel = `/api/notifications/${(await ask('post', '/api/notifications', { url: demo.startUrl })).id}`;
    await ask('post', `${channel}/confirm`, { code: '' });
    await ask('get', '/api/notifications');
    await server.api.delete(channel);
    const saved = await ask('post', '/api/jobs', {
      name: 'look',
      hook: true,
      hire: { playbook: [{ type: 'reload' }] },
    });
    const job = `/api/jobs/${saved.id}`;
    const run = await ask('post', `${job}/runs`, {});
    await ask('post', `${job}/hook`, '{}', { headers: signHook(saved.hookSecret, '{}') });
    await ask('patch', job, { cron: '@yearly' });
    for (const verb of ['pause', 'resume']) await ask('post', `${job}/${verb}`);
    await getAll('', '/api/jobs', job, `${job}/runs`, `${job}/runs/${run.id}`);
    await server.api.delete(job);
    await ask('post', '/api/sessions', {}, { api: server.as(), refused: true });
    await ask('post', '/api/sessions', { tier: 1 }, { refused: true });
    const model = { id: 'openai-compatible/none', apiKey: 'own-key', baseUrl: demo.startUrl };
    const hired = await ask(
      'post',
      '/api/sessions',
      { startUrl: demo.startUrl, model },
      { api: server.as(undefined, wallet.fetch) },
    );
    const api = server.as(hired.token, wallet.fetch);
    const onSession = (method, route, body) => ask(method, `/api/sessions/${hired.id}${route}`, body, { api });
    await onSession('post', '/actions', { type: 'click', target: { role: 'link', name: 'Cart' } });
    await onSession('post', '/batches', { actions: [{ type: 'reload' }] });
    await onSession('put', '/files/a.txt', 'text');
    await onSession('get', '/file-text/a.txt');
    await onSession('delete', `/control?fence=${(await onSession('post', '/control')).fence}`);
    const asking = onSession('post', '/actions', { type: 'ask_human', reason: 'Which one?' });
    await expect.poll(async () => (await onSession('get', '')).needsHuman).not.toBeNull();
    await onSession('post', '/reply', { text: 'The blue one' });
    await asking;
    await onSession('post', '/cdp-tickets');
    await onSession('put', '/cap', { maxSpendUsd: '5' });
    await onSession('post', '/secrets', { secrets: { PIN: { value: '9876', domains: ['*'] } } });
    for (const route of ['/tokens', '/minutes/5']) await onSession('post', route);
    await ask('post', '/api/tickets', {
      ticket: new URL((await onSession('post', '/control-links')).controlUrl).searchParams.get('ticket'),
    });
    for (const route of ['', '/observation', '/page-log', '/files', '/checkpoint', '/playbook', '/webhooks', '/tokens'])
      await onSession('get', route);
    await onSession('patch', '', { visibility: 'private' });
    await onSession('post', '/instructions', { instruction: 'Look' });
    await onSession('post', '/stop');
    for (const route of ['/events', '/receipt', '/bundle', '/events/1/proof']) await onSession('get', route);
    await ask('get', `/api/feedback/${(await onSession('post', '/feedback', { score: 50 })).receiptHash}`);

    const guided = { guidedLogin: true, profile: 'shop', startUrl: demo.startUrl, windowed: false };
    await ask('post', `/api/sessions/${(await ask('post', '/api/sessions', guided)).id}/login`, { save: false });

    for (const base of ['/api/wallet', '/api/agents/default/wallet']) {
      await ask('patch', `${base}/caps`, { perDayUsd: '5' });
      await ask(
        'post',
        `${base}/withdrawals`,
        { to: wallet.address, asset: 'USDC', amount: '1' },
        { headers: { 'idempotency-key': base } },
      );
      await getAll(base, '', '/caps', '/withdrawals');
    }
    const reported = await server.hire();
    await reported.post('/reports', { text: 'Spam' });
    await ask('post', '/api/bans', { kind: 'wallet', subject: wallet.address });
    await getAll('/api', '/open-sessions', '/reports', '/bans');
    await ask('post', `${reported.path}/kill`);
    await getAll('/api/agents', '', '/default', '/default/diary', '/default/feedback', '/default/registration.json');
    await getAll('/api/agents', '/default/signature-directory', '/default/earnings');
    await ask('post', '/api/ledger/trial');
    await ask('get', '/api/ledger/warnings');
    await getAll('/api', '/me', '/keys', '/accounts', '/sessions', '/profiles', '/profiles/shop', '/ledger/check');
    await server.api.put('/api/playbooks/Home', { source: '[{type: reload}]' });
    await getAll('/api', '/usage', '/playbooks', '/playbooks/Home', '/playbook-schema');
    await ask('patch', '/api/memories/default', '---\nname: Tea\ntype: user\n---\nGreen.');
    await ask('post', '/api/agents/default/skills', { files: { 'SKILL.md': '---\nname: a\ndescription: b\n---\nc' } });
    await getAll('/api', '/memories/default', '/agents/default/skills');
    await getAll('/.well-known/oauth-', 'authorization-server', 'protected-resource', 'protected-resource/mcp');
    const redirect_uri = 'http://127.0.0.1/back';
    const app = { redirect_uris: [redirect_uri], token_endpoint_auth_method: 'client_secret_post' };
    const { client_id, client_secret } = await ask('post', '/oauth/register', app);
    const code_verifier = 'v'.repeat(43);
    const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');
    const asked = { client_id, response_type: 'code', code_challenge, code_challenge_method: 'S256' };
    const consent = `/api/oauth/consent?${new URLSearchParams(asked)}`;
    await ask('get', consent);
    const code = new URL((await ask('post', consent, { isAllowed: true })).redirectUrl).searchParams.get('code');
    const form = { grant_type: 'authorization_code', client_id, client_secret, code, code_verifier, redirect_uri };
    await ask('post', '/oauth/token', String(new URLSearchParams(form)), {
      api: server.as(),
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
    });
    await getAll('', '/healthz', '/readyz', '/.well-known/jwks.json');
    expect([...unseen].map(({ method, path }) => `${method} ${path}`)).toEqual([]);

    const page = (await server.as().get('/reference')).body.toString();
    for (const { path } of operations) expect(page).toContain(path);
    expect(page).not.toMatch(/<script|(src|href)="(https?:)?\/\//);
  });
});
