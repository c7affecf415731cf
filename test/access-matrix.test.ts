import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { beforeAll, describe, expect, test } from 'vitest';
import { noBrowser, serve } from './support/server.ts';
import { signInWith } from './support/wallet-sign-in.ts';

/** Who gets past a route's door, by what `/openapi.json` says of it. The hirer is the server's owner. */
const ADMITTED = {
  'Open to anyone': ['stranger', 'watcher', 'controller', 'other account'],
  "Needs an account's API key": ['other account'],
  "Needs the owner's API key": [],
  'Needs any credential for the session': ['watcher', 'controller'],
  'Needs a control token': ['controller'],
  "Needs the session's token": [],
  "Needs the room owner's API key": [],
};

/** Written out, so that opening a route to more people takes a second edit. */
const OPEN_TO_ANYONE = `
  get /.well-known/jwks.json, get /healthz, get /api/server, get /api/me, get /api/live
  get /api/agents, get /api/agents/{id}, get /api/agents/{id}/diary, get /api/agents/{id}/feedback
  get /api/agents/{id}/registration.json, get /api/agents/{id}/skills, get /api/feedback/{receiptHash}
  get /api/sessions, post /api/sessions, get /api/sessions/{id}/input, post /api/tickets
  get /sign-in, post /api/sign-in/challenge, post /api/sign-in/wallet, get /mcp, post /mcp, delete /mcp
`;
const OPEN_TO_WATCHERS = `
  get ~, get ~/stream, get ~/video, get ~/recording, post ~/whep, delete ~/whep/{viewerId}
  get ~/events, get ~/events/{seq}/proof, get ~/receipt, get ~/bundle, get ~/checkpoint
`.replaceAll('~', '/api/sessions/{id}');

describe.skipIf(noBrowser)('every route', () => {
  let server;
  let routes;
  let callers;
  let ids;

  beforeAll(async () => {
    server = await serve();
    const session = await server.hire({ record: false });
    const signer = privateKeyToAccount(generatePrivateKey());
    await server.api.post('/api/accounts', { address: signer.address, approved: true });
    callers = {
      stranger: server.as(),
      watcher: server.as(session.watchToken),
      controller: server.as((await session.post('/tokens', { scopes: ['control'] })).body.token),
      'other account': await signInWith(server, { address: signer.address, signer }),
    };
    ids = {
      sessions: session.id,
      agents: 'default',
      rooms: (await server.api.post('/api/rooms', { name: 'Office' })).body.id,
    };
    const { paths } = (await server.as().get('/openapi.json')).body;
    routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { description }]) => {
        const door = Object.keys(ADMITTED).find((words) => description.startsWith(words));
        return { method, path, door, name: `${method} ${path}` };
      }),
    );
  });

  const urlOf = (path) =>
    path.replace(/(\w+)\/\{id\}/, (_, kind) => `${kind}/${ids[kind] ?? 'x'}`).replace(/\{\w+\}/g, '1');
  const namesBehind = (door) =>
    routes
      .filter((route) => route.door === door)
      .map(({ name }) => name)
      .sort();
  const listed = (text) =>
    text
      .trim()
      .split(/[,\n]\s*/)
      .sort();

  test('is open only to those whom we mean it for', () => {
    expect(routes.filter(({ door }) => !door)).toEqual([]);
    expect(namesBehind('Open to anyone')).toEqual(listed(OPEN_TO_ANYONE));
    expect(namesBehind('Needs any credential for the session')).toEqual(listed(OPEN_TO_WATCHERS));
  });

  test.each(['stranger', 'watcher', 'controller', 'other account'])(
    'refuses the %s wherever it should, before it reads the request',
    async (who) => {
      const closed = routes.filter(({ door }) => !ADMITTED[door].includes(who));
      expect(closed.length).toBeGreaterThan(20);
      for (const { method, path, name } of closed) {
        const { status, body } = await callers[who][method](urlOf(path));
        expect([401, 403, 404], name).toContain(status);
        if (status === 404) expect(body.message, name).toContain('not yours to see');
      }
    },
  );

  test("keeps another account out of what is the owner's", async () => {
    const owned = routes.filter(({ door, path }) => door === "Needs an account's API key" && path.includes('{id}'));
    expect(owned.length).toBeGreaterThan(5);
    for (const { method, path, name } of owned) {
      const { status } = await callers['other account'][method](urlOf(path));
      expect([400, 403, 404], name).toContain(status);
    }
  });
});
