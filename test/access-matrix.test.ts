import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { pathWith, routesOf } from './support/routes.ts';
import { noBrowser, serve, sessionOf } from './support/server.ts';
import { signChallenge } from './support/wallet-sign-in.ts';

/** The session, the room, the batch and the agent are the hirer's. The operator owns the server, and none of those. */
const EVERYONE = ['stranger', 'watcher', 'controller', 'other account', 'operator', 'hirer'];
const ACCOUNTS = ['other account', 'operator', 'hirer'];
const WATCHERS = ['watcher', 'controller', 'hirer'];
const CONTROLLERS = ['controller', 'hirer'];
const HIRER = ['hirer'];

/** Who gets past a route's door, by what `/openapi.json` says of it. */
const ADMITTED = {
  'Open to anyone': EVERYONE,
  "Needs an account's API key": ACCOUNTS,
  "Needs the owner's API key": ['operator'],
  'Needs any credential for the session': WATCHERS,
  'Needs a control token': CONTROLLERS,
  "Needs the session's token": HIRER,
  "Needs the room owner's API key": HIRER,
};

/** Written out, so that a new route, or opening one to more people, takes a second edit. `~` is a session. */
const BEHIND = {
  'Open to anyone': `
    get /.well-known/jwks.json, get /healthz, get /readyz, get /api/server, get /api/me, get /api/live
    get /api/agents, get /api/agents/{id}, get /api/agents/{id}/diary, get /api/agents/{id}/feedback
    get /api/agents/{id}/signature-directory, get /api/playbook-schema
    get /api/agents/{id}/registration.json, get /api/agents/{id}/skills, get /api/feedback/{receiptHash}
    get /api/sessions, post /api/sessions, get ~/input, post /api/tickets, post /api/jobs/{id}/hook
    get /sign-in, post /api/sign-in/challenge, post /api/sign-in/wallet, get /mcp, post /mcp, delete /mcp
    get /.well-known/oauth-protected-resource, get /.well-known/oauth-protected-resource/mcp
    get /.well-known/oauth-authorization-server, post /oauth/register, post /oauth/token, post /oauth/revoke`,
  'Needs any credential for the session': `
    get ~, get ~/stream, get ~/video, get ~/recording, post ~/whep, patch ~/whep/{viewerId}, delete ~/whep/{viewerId}
    get ~/events, get ~/events/{seq}/proof, get ~/receipt, get ~/bundle, get ~/checkpoint, post ~/reports`,
  'Needs a control token': `
    get ~/observation, get ~/page-log, post ~/actions, get ~/screenshot, post ~/control, delete ~/control, put ~/files/{name}
    post ~/batches, post ~/reply, post ~/login`,
  "Needs the session's token": `
    post ~/stop, post ~/instructions, post ~/secrets, get ~/webhooks, post ~/tokens, delete ~/tokens/{tokenId}
    post ~/control-links, get ~/cdp, post ~/cdp-tickets, get ~/files, get ~/files/{name}, get ~/playbook
    post ~/minutes/{n}, put ~/cap, post ~/feedback, get ~/tokens, delete ~, patch ~, delete ~/files/{name}, delete ~/recording
    get ~/file-text/{name}, get ~/file-picture/{name}`,
  "Needs the room owner's API key": `
    get /api/rooms/{id}/files, get /api/rooms/{id}/files/{name}, put /api/rooms/{id}/files/{name}
    get /api/rooms/{id}, patch /api/rooms/{id}, delete /api/rooms/{id}, post /api/rooms/{id}/members
    delete /api/rooms/{id}/members/{agentId}, post /api/rooms/{id}/messages, get /api/rooms/{id}/messages
    delete /api/rooms/{id}/turns/{turnId}, get /api/rooms/{id}/stream, post /api/rooms/{id}/leases
    put /api/rooms/{id}/leases/{leaseId}, delete /api/rooms/{id}/leases/{leaseId}
    get /api/rooms/{id}/leases/{leaseId}/stream, delete /api/rooms/{id}/files/{name}
    get /api/rooms/{id}/file-text/{name}, get /api/rooms/{id}/file-picture/{name}`,
  "Needs the owner's API key": `
    get /api/ledger/check, get /api/open-sessions, post ~/kill, get /api/reports, delete /api/reports/{reportId}
    get /api/bans, post /api/bans, delete /api/bans/{banId}, get /api/accounts, post /api/accounts
    patch /api/accounts/{id}, post /api/signing-keys, get /metrics, post /api/ledger/trial
    get /api/ledger/warnings`,
  "Needs an account's API key": `
    post /api/rooms, get /api/rooms, get /api/usage, get /api/wallet, get /api/wallet/caps, patch /api/wallet/caps
    get /api/wallet/withdrawals, post /api/wallet/withdrawals, get /api/wallet/spend.csv
    get /api/agents/{id}/wallet, get /api/agents/{id}/wallet/caps, patch /api/agents/{id}/wallet/caps
    get /api/agents/{id}/wallet/withdrawals, post /api/agents/{id}/wallet/withdrawals
    get /api/agents/{id}/wallet/spend.csv, post /api/faucet, get /api/profiles, get /api/profiles/{name}
    put /api/profiles/{name}, delete /api/profiles/{name}, get /api/playbooks, get /api/playbooks/{name}
    post /api/batches, get /api/batches, get /api/batches/{id}, get /api/batches/{id}/rows, delete /api/batches/{id}
    get /api/batches/{id}/results.csv, post /api/batches/{id}/stop, post /api/batches/{id}/resume
    post /api/batches/{id}/retry
    get /api/notifications, post /api/notifications, post /api/notifications/{id}/confirm, delete /api/notifications/{id}
    get /api/jobs, post /api/jobs, get /api/jobs/{id}, patch /api/jobs/{id}, delete /api/jobs/{id}
    post /api/jobs/{id}/pause, post /api/jobs/{id}/resume, post /api/jobs/{id}/runs, get /api/jobs/{id}/runs
    get /api/jobs/{id}/runs/{runId}
    get /api/secrets, put /api/secrets/{name}, delete /api/secrets/{name}
    put /api/playbooks/{name}, delete /api/playbooks/{name}, post /api/sign-in-links, post /api/sign-out
    post /api/me/wallets, delete /api/me/wallets/{address}, get /api/keys, post /api/keys
    delete /api/keys/{keyId}, post /api/agents, patch /api/agents/{id}, post /api/agent-actions
    get /api/memories/{agentId}, patch /api/memories/{agentId}, delete /api/memories/{agentId}
    delete /api/memories/{agentId}/{memoryId}, post /api/agents/{id}/skills, delete /api/agents/{id}/skills/{name}
    get /api/agents/{id}/earnings, post /api/agents/{id}/registrations/wallet
    post /api/agents/{id}/registrations, get /api/oauth/consent, post /api/oauth/consent`,
};

/** Bodies that pass validation, so that a refusal is about whose agent it is. */
const AGENT_BODIES = {
  'post /api/agents/{id}/registrations/wallet': { deadline: 0, signature: '0x00' },
  'post /api/agents/{id}/skills': { files: { 'SKILL.md': '---\nname: a\ndescription: b\n---\nc' } },
  'post /api/agents/{id}/wallet/withdrawals': { to: `0x${'1'.repeat(40)}`, asset: 'USDC', amount: '1' },
};

/** Whom each WebSocket serves, and a first message that gets an answer from whatever is behind it. */
const SOCKETS = {
  'get /api/sessions/{id}/input': { admits: CONTROLLERS, hello: (token) => ({ token }), answer: { type: 'ready' } },
  'get /api/sessions/{id}/cdp': {
    admits: HIRER,
    hello: () => ({ id: 1, method: 'Browser.getVersion' }),
    answer: { result: { protocolVersion: expect.any(String) } },
  },
};

/** Whom each MCP tool serves, with its input and, where the hirer's call cannot succeed here, the error behind the door. */
const TOOLS = {
  session_start: { admits: ACCOUNTS, input: { record: false, payWith: 'wallet' } },
  session_watch: { admits: WATCHERS, input: { waitS: 0 } },
  session_act: { admits: HIRER, input: { instruction: 'Look' }, error: 'no_model' },
  session_pay: { admits: HIRER, input: { minute: 1 }, error: 'conflict' },
  session_view: { admits: HIRER },
  computer_observe: { admits: HIRER },
  computer_do: { admits: HIRER, input: { action: { type: 'reload' } } },
  computer_page_log: { admits: HIRER },
  computer_screenshot: { admits: HIRER },
  computer_files: { admits: HIRER },
  computer_put_files: { admits: HIRER, input: { files: [{ name: 'given.txt', text: 'Hello' }] } },
  room_create: { admits: ACCOUNTS },
  room_list: { admits: ACCOUNTS },
  room_send: { admits: HIRER, input: { text: 'Hello', waitS: 0 } },
  room_watch: { admits: HIRER, input: { waitS: 0 } },
  room_member: { admits: HIRER, input: { op: 'add', agentId: 'default' } },
  room_lease: { admits: HIRER, input: { waitS: 0 } },
  // It gives up only what its own connection holds.
  room_release: { admits: EVERYONE },
  session_stop: { admits: HIRER },
};

const REFUSALS = ['unauthorized', 'forbidden', 'not_found'];
const bearer = (secret) => (secret ? { authorization: `Bearer ${secret}` } : {});
const sorted = (items) => items.map(({ name }) => name).sort();

describe.skipIf(noBrowser)('access', () => {
  let server;
  let routes;
  let secrets;
  let ids;

  async function newAccount() {
    const signer = privateKeyToAccount(generatePrivateKey());
    await server.api.post('/api/accounts', { address: signer.address, approved: true });
    const signed = await signChallenge(server, { address: signer.address, signer });
    const { token } = (await server.as().post('/api/sign-in/wallet', signed)).body;
    const [{ address }] = (await server.as(token).get('/api/wallet')).body.balances;
    await server.api.post('/api/faucet', { address });
    return token;
  }

  async function newBatch(api) {
    const playbook = [{ type: 'expect', url: '{{address}}' }];
    return (await api.post('/api/batches', { playbook, rows: [{ address: 'blank' }], record: false })).body.id;
  }

  beforeAll(async () => {
    server = await serve();
    const token = await newAccount();
    const hirer = server.as(token);
    const session = sessionOf(server.url, await hirer.post('/api/sessions', { record: false }));
    secrets = {
      stranger: undefined,
      watcher: session.watchToken,
      controller: (await session.post('/tokens', { scopes: ['control'] })).body.token,
      'other account': await newAccount(),
      operator: server.apiKey,
      hirer: token,
    };
    const agent = (await hirer.post('/api/agents', { name: 'Scout' })).body.id;
    const room = (await hirer.post('/api/rooms', { record: false })).body.id;
    await hirer.post(`/api/rooms/${room}/members`, { agentId: agent, outside: true });
    ids = { sessions: session.id, agents: agent, memories: agent, rooms: room, batches: await newBatch(hirer) };
    routes = (await routesOf(server)).map((route) => {
      const door = Object.keys(ADMITTED).find((words) => route.description.startsWith(words));
      const isOfAgent = door === "Needs an account's API key" && route.path.startsWith('/api/agents/{id}');
      const isOwn = isOfAgent || route.path.startsWith('/api/batches/{id}');
      return { ...route, door, isOwn, admits: isOwn ? HIRER : ADMITTED[door] };
    });
  });

  /** Reads no more than a refusal, as some answers never end. */
  async function knock(who, { method, path }, { body, key, on = ids, query = '' }) {
    const response = await fetch(server.url + pathWith(path, on) + query, {
      method: method.toUpperCase(),
      headers: { ...bearer(secrets[who]), 'idempotency-key': key, accept: 'application/json, text/event-stream' },
      body: ['get', 'delete'].includes(method) ? undefined : body,
      redirect: 'manual',
    });
    const problem = response.status >= 400 ? await response.json().catch(() => ({})) : await response.body?.cancel();
    return { status: response.status, ...problem };
  }

  test('every route is open only to those whom we mean it for', () => {
    expect(routes.filter(({ door }) => !door)).toEqual([]);
    for (const door of Object.keys(ADMITTED)) {
      const names = BEHIND[door].replaceAll('~', '/api/sessions/{id}').trim();
      expect(sorted(routes.filter((route) => route.door === door)), door).toEqual(names.split(/[,\n]\s*/).sort());
    }
  });

  test.each(EVERYONE)('every route that is not for the %s refuses them', async (who) => {
    const closed = routes.filter(({ admits }) => !admits.includes(who));
    expect(closed.length).toBeGreaterThan(10);
    for (const route of closed) {
      // Elsewhere the body is broken, to show that the door comes before it is read.
      const body = route.isOwn ? JSON.stringify(AGENT_BODIES[route.name] ?? {}) : '{';
      const { status, error, message } = await knock(who, route, { body, key: route.name });
      expect(REFUSALS, route.name).toContain(error);
      if (status === 404) expect(message, route.name).toContain('not yours');
    }
  });

  test.each(EVERYONE)('every route that is for the %s lets them in', async (who) => {
    const spareRoom = (await server.as(secrets.hirer).post('/api/rooms', {})).body.id;
    const spares = { rooms: spareRoom, batches: who === 'hirer' && (await newBatch(server.as(secrets.hirer))) };
    // A control token drives only as the person who has taken over.
    const control = `/api/sessions/${ids.sessions}/control`;
    const fence = who === 'controller' && (await server.as(secrets[who]).post(control)).body.fence;
    if (fence) onTestFinished(() => server.as(secrets[who]).delete(`${control}?fence=${fence}`));
    for (const route of routes.filter(({ admits }) => admits.includes(who))) {
      const query = fence && route.door === 'Needs a control token' ? `?fence=${fence}` : '';
      // An empty Idempotency-Key stops a POST just behind the door, before it does anything.
      const on = /^delete \/api\/(rooms|batches)\/\{id\}$/.test(route.name) ? spares : ids;
      const { status, error, message = '' } = await knock(who, route, { body: '{}', key: '', on, query });
      expect(['unauthorized', 'forbidden', 'internal'], `${route.name}: ${message}`).not.toContain(error);
      if (status === 404) expect(message, route.name).not.toContain('not yours');
    }
  });

  test('a control token neither looks nor acts before it has taken over', async () => {
    const driving = routes.filter(
      ({ door, path }) => door === 'Needs a control token' && !/\/(control|reply|login)$/.test(path),
    );
    for (const route of driving) {
      const body = route.path.endsWith('/batches') ? '{"actions": [{"type": "reload"}]}' : '{"type": "reload"}';
      const { error } = await knock('controller', route, { body, key: route.name });
      expect(error, route.name).toBe('forbidden');
    }
  });

  test('every socket serves only those whom we mean it for', async () => {
    const sockets = routes.filter(({ responses }) => 101 in responses);
    expect(sorted(sockets)).toEqual(Object.keys(SOCKETS).sort());
    for (const { name, path } of sockets) {
      const { admits, hello, answer } = SOCKETS[name];
      for (const who of EVERYONE) {
        const url = server.url.replace('http', 'ws') + pathWith(path, ids);
        const socket = new WebSocket(url, { headers: bearer(secrets[who]) });
        const first = await new Promise((resolve) => {
          socket.on('open', () => socket.send(JSON.stringify(hello(secrets[who]))));
          socket.on('message', (data) => resolve(JSON.parse(data)));
          socket.on('error', ({ message }) => resolve({ message }));
        });
        socket.terminate();
        if (admits.includes(who)) expect(first, `${name} as ${who}`).toMatchObject(answer);
        else expect(first.problem?.error ?? first.message, `${name} as ${who}`).toMatch(/forbidden|not_found|40[34]$/);
      }
    }
  });

  // Last, and the hirer last of all, because `session_stop` ends the session.
  test.each(EVERYONE)('every MCP tool serves the %s only if we mean it to', async (who) => {
    const capabilities = { extensions: { 'io.modelcontextprotocol/ui': {} } };
    const host = new Client({ name: 'test', version: '1' }, { capabilities });
    const requestInit = { headers: bearer(secrets[who]) };
    await host.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp?tools=all`), { requestInit }));
    onTestFinished(() => host.close());
    const { tools } = await host.listTools();
    expect(sorted(tools)).toEqual(Object.keys(TOOLS).sort());
    for (const [name, { admits, input, error }] of Object.entries(TOOLS)) {
      const { properties } = tools.find((tool) => tool.name === name).inputSchema;
      const targets = Object.entries({ sessionId: ids.sessions, roomId: ids.rooms });
      const target = Object.fromEntries(targets.filter(([field]) => field in properties));
      const result = await host.callTool({ name, arguments: { ...target, ...input } }).catch((error) => {
        // A client with no credential is asked to sign in.
        if (error.code !== 401) throw error;
        return { isError: true, content: [{ text: error.message }], structuredContent: { error: 'unauthorized' } };
      });
      const outcome = result.isError ? (result.structuredContent?.error ?? 'bad input') : undefined;
      const label = `${name}: ${result.content[0].text}`;
      if (admits.includes(who)) expect.soft(outcome, label).toBe(error);
      else expect.soft(REFUSALS, label).toContain(outcome);
    }
  });
});
