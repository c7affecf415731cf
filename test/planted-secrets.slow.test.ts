import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listen } from './support/loopback.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { pathWith, routesOf } from './support/routes.ts';
import { noBrowser, serve, sessionOf } from './support/server.ts';
import { tablesIn } from './support/tables.ts';

const random = () => randomBytes(12).toString('hex');
const PLANTED = {
  secret: `pw/${random()} &+${random()}`,
  lateSecret: `late/${random()}`,
  hirersModelKey: `sk-hirer-${random()}`,
  operatorsModelKey: `sk-operator-${random()}`,
  webhookSecret: randomBytes(24).toString('base64'),
};
/** Not secret, and sent the same ways. Wherever it is found, a secret would have been. */
const MARKER = `marker/${random()} &+`;

/** Base64 has three spellings, by where in a group of three bytes the value begins. Their ends depend on what is around. */
function spellingsOf(value) {
  const bytes = Buffer.from(value);
  const shifted = [0, 1, 2].map((shift) => Buffer.concat([Buffer.alloc(shift), bytes]));
  const base64 = shifted.flatMap((each) => ['base64', 'base64url'].map((form) => each.toString(form).slice(4, -4)));
  const hex = bytes.toString('hex');
  const inForm = new URLSearchParams({ '': value }).toString().slice(1);
  return [value, encodeURIComponent(value), inForm, hex, hex.toUpperCase(), ...base64];
}

function placesOf(value, evidence) {
  const spellings = spellingsOf(value);
  const holds = ({ bytes }) => spellings.some((spelling) => bytes.includes(spelling));
  return [...new Set(evidence.filter(holds).map(({ place }) => place))];
}

/** Says back whatever it is sent: in its text, its title, its address, its console and an exception. */
const ECHO_PAGE = `<!doctype html><title>Echo</title>
  <form><label>Word <input name="word"></label><button>Send</button></form><p></p>
  <script>
    const word = new URLSearchParams(location.search).get('word');
    if (word) {
      const hex = [...word].map((letter) => letter.charCodeAt(0).toString(16)).join('');
      document.title = document.querySelector('p').textContent = [word, btoa(word), hex, encodeURIComponent(word)].join(' ');
      console.error(word);
      throw new Error(word);
    }
  </script>`;

const typing = (text) => ({ type: 'type', target: { role: 'textbox', name: 'Word' }, text });
const SEND = { type: 'click', target: { role: 'button', name: 'Send' } };
const asCall = ({ type, ...input }) => call(type, input);

test('the search finds a value in each spelling', () => {
  const around = (pad) => Buffer.from(`${pad}${MARKER}...`);
  const texts = ['', 'a', 'ab'].flatMap((pad) => ['base64', 'base64url', 'hex'].map((to) => around(pad).toString(to)));
  for (const text of [...texts, encodeURIComponent(MARKER), String(new URLSearchParams({ a: MARKER }))]) {
    const evidence = [{ place: 'here', bytes: Buffer.from(text) }];
    expect([placesOf(MARKER, evidence), placesOf(PLANTED.secret, evidence)], text).toEqual([['here'], []]);
  }
});

describe.skipIf(noBrowser)('planted secrets', () => {
  test('are in no response, stream, log, event, receipt, webhook or stored byte', async () => {
    const evidence = [];
    const keep = (place, content) => evidence.push({ place, bytes: Buffer.from(content) });
    const siteHeard = [];
    const site = await listen(async (request, response) => {
      if (request.method === 'POST') keep('webhook', JSON.stringify(request.headers) + (await textOf(request)));
      siteHeard.push(new URL(request.url, 'http://site').searchParams.get('word'));
      response.setHeader('content-type', 'text/html').end(ECHO_PAGE);
    });
    // Each key gets one task done, and is then quoted in errors.
    const job = [{ type: 'click', ref: 'e999' }, typing('{{WORD}}'), SEND].map(asCall);
    const scripts = new Map();
    const model = await startModelServer(({ key }) => {
      if (!scripts.has(key)) scripts.set(key, [...job, finish(`Done: ${MARKER}`)]);
      return scripts.get(key).shift() ?? { status: 404, message: `No model for ${key} (${btoa(key)}) ${MARKER}` };
    });
    onTestFinished(() => Promise.all([site.close(), model.close()]));
    const server = await serve(
      [
        ...[
          '--log-level',
          'debug',
          '--price',
          '0',
          '--allow-private',
          site.endpoint,
          '--allow-private',
          model.endpoint,
        ],
        ...['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
      ],
      { env: { OPENAI_COMPATIBLE_API_KEY: PLANTED.operatorsModelKey } },
    );

    const streams = [];
    async function keeping(url, init) {
      const response = await fetch(url, init);
      const place = `response ${new URL(url).pathname.replace(/ses_\w+/, ':id')}`;
      keep(place, JSON.stringify([...response.headers]));
      keep(place, await response.clone().arrayBuffer());
      return response;
    }
    const api = server.as(server.apiKey, keeping);
    const request = {
      task: `Type ${PLANTED.secret} for ${MARKER}`,
      startUrl: site.url,
      secrets: { WORD: { value: PLANTED.secret } },
      webhook: { url: site.url, secret: `whsec_${PLANTED.webhookSecret}` },
      keepAlive: true,
    };
    const ownModel = { id: 'openai-compatible/scripted', apiKey: PLANTED.hirersModelKey, baseUrl: model.baseUrl };
    const ids = [];
    for (const hire of [request, { ...request, model: ownModel }]) {
      const session = sessionOf(server.url, await api.post('/api/sessions', hire, { 'idempotency-key': random() }));
      const post = (route, body) => api.post(session.path + route, body, { 'idempotency-key': random() });
      ids.push(session.id);
      streams.push(keeping(session.streamUrl));
      await expect.poll(async () => (await session.info()).result).not.toBeNull();
      expect((await session.info()).result.summary).toBe(`Done: ${MARKER}`);
      await post('/secrets', { secrets: { LATE: { value: PLANTED.lateSecret } } });
      for (const text of [MARKER, PLANTED.secret, '{{LATE}}']) {
        for (const action of [typing(text), SEND]) expect((await post('/actions', action)).status).toBe(200);
      }
      const failing = { type: 'select', target: SEND.target, values: [PLANTED.secret, MARKER] };
      expect((await post('/actions', failing)).status).toBe(422);
      for (const route of ['/observation', '/playbook', '/checkpoint']) await api.get(session.path + route);
      await post('/instructions', { instruction: `Again, with ${PLANTED.lateSecret}` });
      await expect.poll(async () => JSON.stringify(await session.events())).toContain('No model for');
      await post('/stop');
    }
    // Refused requests, and the two other places that hold such values.
    for (const body of [
      { ...request, model: ownModel, tier: 1 },
      JSON.stringify({ ownModel, ...request }).slice(0, -1),
    ])
      expect((await api.post('/api/sessions', body)).status).toBe(400);
    const room = (await api.post('/api/rooms', { secrets: request.secrets, model: ownModel })).body;
    const cookies = [{ name: 'a', value: PLANTED.lateSecret, domain: 'shop.example', path: '/' }];
    expect((await api.put('/api/profiles/shop', { cookies })).status).toBe(200);
    // Its reason is logged, which takes the marker to the log too.
    await api.post('/api/bans', { kind: 'address', subject: '192.0.2.1', reason: MARKER });

    const isEndless = ({ path }) => path === '/api/live' || /^\/api\/rooms.*stream$/.test(path);
    for (const route of (await routesOf(server)).filter((each) => each.method === 'get' && !isEndless(each)))
      for (const id of ids) await api.get(pathWith(route.path, { sessions: id, rooms: room.id, agents: 'default' }));
    await Promise.all(streams);
    await server.stop();

    for (const { body } of model.requests) keep('prompt', JSON.stringify(body));
    keep('log', server.logs());
    for (const file of readdirSync(server.dataDir, { recursive: true, withFileTypes: true }))
      if (file.isFile())
        keep(`file ${join(file.parentPath, file.name)}`, readFileSync(join(file.parentPath, file.name)));
    // Postgres compresses large values, which hides them from a search of its files.
    for (const [name, rows] of await tablesIn(server.dataDir)) keep(`table ${name}`, JSON.stringify(rows));

    expect(siteHeard).toEqual(expect.arrayContaining([PLANTED.secret, PLANTED.lateSecret]));
    expect([...scripts.keys()]).toEqual([PLANTED.operatorsModelKey, PLANTED.hirersModelKey]);
    const routes = ['/actions', '/stream', '/events', '/receipt'].map((route) => `response /api/sessions/:id${route}`);
    expect(placesOf(MARKER, evidence)).toEqual(
      expect.arrayContaining([...routes, 'log', 'prompt', 'webhook', 'table events', expect.stringMatching(/^file /)]),
    );
    for (const [name, value] of Object.entries(PLANTED)) expect.soft(placesOf(value, evidence), name).toEqual([]);
  });
});
