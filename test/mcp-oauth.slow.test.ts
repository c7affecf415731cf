import { createHash } from 'node:crypto';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createAuthority } from './support/authority.ts';
import { listen } from './support/loopback.ts';
import { connectHost, dataOf, httpTransport } from './support/mcp.ts';
import { noBrowser, serve } from './support/server.ts';
import { audit, button, visit } from './support/site.ts';

const VERIFIER = 'v'.repeat(43);
const CHALLENGE = createHash('sha256').update(VERIFIER).digest('base64url');
const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };

/** What a host gives the official client to keep a sign-in in. */
function memoryProvider(redirectUrl) {
  const kept = {};
  const provider = { kept, redirectUrl, state: () => 'st&te' };
  provider.clientMetadata = { client_name: '<b>Chat</b>', redirect_uris: [redirectUrl] };
  provider.redirectToAuthorization = (url) => Object.assign(kept, { url });
  for (const name of ['ClientInformation', 'Tokens', 'CodeVerifier']) {
    const field = name[0].toLowerCase() + name.slice(1);
    provider[field] = () => kept[field];
    provider[`save${name}`] = (value) => Object.assign(kept, { [field]: value });
  }
  return provider;
}

describe.skipIf(noBrowser)("MCP's OAuth", () => {
  let server;
  let app;
  let documents;

  beforeAll(async () => {
    const authority = await createAuthority();
    app = await listen((_, response) => response.end('Back in the app'));
    const describeApp = (_, response) =>
      response.end(JSON.stringify({ client_id: `${documents.url}/app`, client_name: 'Doc', redirect_uris: [app.url] }));
    documents = await listen(describeApp, await authority.forSite());
    server = await serve(['--price', '0', '--allow-private', documents.endpoint, '--trust-ca', authority.file]);
  });
  afterAll(() => Promise.all([app.close(), documents.close()]));

  const register = (more) => server.as().post('/oauth/register', { redirect_uris: [app.url], ...more });
  const postForm = (path, fields, headers) =>
    server.as().post(path, String(new URLSearchParams(fields)), {
      'content-type': 'application/x-www-form-urlencoded',
      ...headers,
    });
  function consent(fields, { isAllowed = true, api = server.api } = {}) {
    const query = { response_type: 'code', code_challenge: CHALLENGE, code_challenge_method: 'S256', ...fields };
    return api.post(`/api/oauth/consent?${new URLSearchParams(query)}`, { isAllowed });
  }
  async function trade(client_id, more = {}, headers = {}) {
    const code = new URL((await consent({ client_id })).body.redirectUrl).searchParams.get('code');
    const form = { grant_type: 'authorization_code', client_id, code, code_verifier: VERIFIER, redirect_uri: app.url };
    return { form, ...(await postForm('/oauth/token', { ...form, ...more }, headers)) };
  }
  const opensMcp = async (token) => (await server.as(token).post('/mcp', PING)).status !== 401;

  test('the official client signs in when a tool needs it, keeps its session over a refresh, and can be cut off', async () => {
    const authProvider = memoryProvider(`${app.url}/back`);
    const transport = httpTransport(`${server.url}/mcp`, undefined, { authProvider });
    const host = await connectHost(transport);
    await expect(host.use('session_start', { record: false })).rejects.toThrow(UnauthorizedError);

    const page = await visit(String(authProvider.kept.url));
    await page.getByText('Sign in first').waitFor();
    const other = await page.context().newPage();
    await other.goto((await server.api.post('/api/sign-in-links')).body.url);
    await other.close();
    await page.evaluate(() => dispatchEvent(new Event('focus')));
    await page.getByText('<b>Chat</b>').waitFor();
    await page.getByText("Signed in as this server's owner").waitFor();
    await audit(page, 'oauth-consent');
    await button(page, 'Allow').click();
    await page.getByText('Back in the app').waitFor();
    const answer = Object.fromEntries(new URL(page.url()).searchParams);
    expect(answer).toMatchObject({ state: 'st&te', iss: server.url });
    await transport.finishAuth(answer.code);

    const { sessionId } = dataOf(await host.use('session_start', { record: false }));
    onTestFinished(() => server.api.post(`/api/sessions/${sessionId}/stop`));
    const first = { ...authProvider.kept.tokens };
    expect(first.scope).toBe('read hire');
    expect((await server.as(first.access_token).get('/api/sessions')).status).toBe(401);
    authProvider.kept.tokens.access_token = 'ac_oauth_access_expired';
    expect(dataOf(await host.use('session_watch'))).toMatchObject({ sessionId, status: 'live' });
    expect(authProvider.kept.tokens.refresh_token).not.toBe(first.refresh_token);

    const key = (await server.api.get('/api/keys')).body.keys.at(-1);
    expect(key).toMatchObject({ name: `MCP: <b>Chat</b> (${app.endpoint})`, scopes: ['read', 'hire'] });
    await server.api.delete(`/api/keys/${key.id}`);
    expect(await opensMcp(authProvider.kept.tokens.access_token)).toBe(false);
    expect((await server.api.get(`/api/sessions/${sessionId}`)).body.status).toBe('live');
  });

  test('a connector that connects anew for each call keeps its session, which no other sign-in sees', async () => {
    const { client_id } = (await register()).body;
    const [one, other] = [await trade(client_id), await trade(client_id)];
    const use = async ({ body }, ...call) =>
      dataOf(await (await connectHost(httpTransport(`${server.url}/mcp`, body.access_token))).use(...call));
    const { sessionId } = await use(one, 'session_start', { record: false });
    expect(await use(other, 'session_stop')).toMatchObject({ error: 'not_found' });
    expect(await use(one, 'session_stop')).toMatchObject({ receipt: { sessionId } });
  });

  test('a chat host, or any client that is told to, is asked to sign in at once', async () => {
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'claude-ai', version: '1' } };
    for (const { status, headers } of [
      await server.as().post('/mcp', { ...PING, method: 'initialize', params }),
      await server.as().post('/mcp?sign-in=required', PING),
      await server.as('ac_key_unknown').post('/mcp', PING),
    ]) {
      expect(status).toBe(401);
      const [, address] = /resource_metadata="(.*?)"/.exec(headers.get('www-authenticate'));
      expect((await (await fetch(address)).json()).resource).toBe(`${server.url}/mcp`);
    }
    expect((await server.as().post('/mcp', PING, { origin: 'https://other.example' })).status).toBe(403);
  });

  test('a request is answered only at an address that its app registered, and only by a full sign-in', async () => {
    for (const uri of ['javascript:alert(1)', 'http://app.example/back', 'https://app.example/#x', 'back'])
      expect((await register({ redirect_uris: [uri] })).body.error, uri).toBe('invalid_redirect_uri');
    expect((await register({ redirect_uris: [] })).body.error).toBe('invalid_client_metadata');
    const { client_id } = (await register({ redirect_uris: ['http://localhost:1/a?b=c', 'cursor://app/back'] })).body;
    const asked = { client_id, redirect_uri: 'http://localhost:2/a?b=c' };
    for (const bad of [
      { redirect_uri: 'http://localhost:1/other' },
      { client_id: 'unknown' },
      { code_challenge_method: 'plain' },
      { resource: 'https://other.example/mcp' },
    ])
      expect((await consent({ ...asked, ...bad })).body.detail.field).toBe(Object.keys(bad)[0]);
    expect((await consent(asked, { isAllowed: false })).body.redirectUrl).toContain(':2/a?b=c&error=access_denied');
    expect((await consent({ client_id, redirect_uri: 'cursor://app/back' })).body.redirectUrl).toContain('back?code=');
    const { key } = (await server.api.post('/api/keys', { scopes: ['admin'] })).body;
    expect((await consent(asked, { api: server.as(key) })).status).toBe(403);
  });

  test('codes and refresh tokens work once, for their own client', async () => {
    const [{ client_id }, other] = [(await register()).body, (await register()).body];
    expect((await trade(client_id, { code_verifier: 'w'.repeat(43) })).body.error).toBe('invalid_grant');
    expect((await trade(client_id, { client_id: other.client_id })).body.error).toBe('invalid_grant');
    expect((await trade(client_id, { resource: 'https://other.example' })).body.error).toBe('invalid_target');
    const { form, body: tokens } = await trade(client_id);
    expect((await postForm('/oauth/token', form)).body.error).toBe('invalid_grant');
    expect([await opensMcp(tokens.access_token), await opensMcp(tokens.refresh_token)]).toEqual([true, false]);

    const refresh = { grant_type: 'refresh_token', client_id, refresh_token: tokens.refresh_token };
    const both = await Promise.all([postForm('/oauth/token', refresh), postForm('/oauth/token', refresh)]);
    expect(both.map(({ status }) => status).sort()).toEqual([200, 400]);
    await postForm('/oauth/revoke', { token: tokens.refresh_token });
    expect(await opensMcp(both.find(({ status }) => status === 200).body.access_token)).toBe(false);
  });

  test('a client that asked for a secret must show it', async () => {
    const { client_id, client_secret } = (await register({ token_endpoint_auth_method: 'client_secret_basic' })).body;
    expect((await trade(client_id)).body.error).toBe('invalid_client');
    const authorization = `Basic ${btoa(`${client_id}:${client_secret}`)}`;
    expect((await trade(client_id, {}, { authorization })).status).toBe(200);
  });

  test("a client may be known by its document's address, which obeys the address policy", async () => {
    expect(await opensMcp((await trade(`${documents.url}/app`)).body.access_token)).toBe(true);
    expect((await consent({ client_id: `${documents.url}/other` })).body.message).toContain('does not have that');
    const before = app.connections();
    expect((await consent({ client_id: `https://${app.endpoint}/app` })).status).toBe(400);
    expect(app.connections()).toBe(before);
  });
});
