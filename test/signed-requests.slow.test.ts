import { createHash, generateKeyPairSync } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { verify } from 'web-bot-auth';
import { verifierFromJWK } from 'web-bot-auth/crypto';
import { WebSocketServer } from 'ws';
import { parseEndpoint, RequestSigner } from '../src/runtime/index.ts';
import { EgressProxy } from '../src/runtime/sandbox/egress/egress-proxy.ts';
import { createAuthority } from './support/authority.ts';
import { authority, noHttps, openSecureSite } from './support/https.ts';
import { claim, noWindowed, openSite, refusal, runtimeFor } from './support/pages.ts';

const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
const signer = new RequestSigner({ key, directory: 'https://agents.test/keys/ann' });
const verifier = await verifierFromJWK(JSON.parse(signer.describeDirectory().body).keys[0]);

describe.skipIf(noHttps)('signed requests', () => {
  let [home, other, plain, bad, runtime] = [];
  const seen = [];
  const answers = {};

  function answer(request, response) {
    const [, name] = /\/([\w.]*)/.exec(request.url);
    const given = answers[name] ?? '';
    if (typeof given === 'function') return given(request, response);
    const type = name.endsWith('.js') ? 'text/javascript' : 'text/html';
    response.writeHead(200, { 'content-type': type, 'access-control-allow-origin': '*' }).end(given);
  }
  async function open(options?) {
    seen.length = 0;
    const session = await claim(runtime, { signer, ...options });
    onTestFinished(() => session.computer.close());
    return session;
  }

  beforeAll(async () => {
    [home, other, plain] = [await openSecureSite(answer), await openSecureSite(answer), await openSite(answer)];
    other.url = other.url.replace('127.0.0.1', 'localhost');
    for (const { server, url: origin } of [home, other, plain]) {
      const note = ({ url, method, headers }) => seen.push({ url: origin + url, method, headers });
      server.on('request', note).on('upgrade', note);
      new WebSocketServer({ server }).on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
    }
    const faults = [
      [await authority.forSite(['other.test']), /for another name/],
      [await authority.forSite(undefined, { from: -3, to: -2 }), /has expired/],
      [await (await createAuthority('Stranger')).forSite(), /not trusted.*--trust-ca/],
    ];
    bad = await Promise.all(faults.map(async ([tls, why]) => ({ ...(await openSecureSite('Never', tls)), why })));
    runtime = await runtimeFor([home, other, plain, ...bad]);
  });

  it.for([false, true])('signs every request for its own site only (windowed: %s)', async (windowed, { skip }) => {
    skip(windowed && noWindowed);
    const both = (name) => `fetch('/${name}'); fetch('${other.url}/${name}');`;
    const echo = (url) => `{ const socket = new WebSocket('${url.replace('http', 'ws')}/socket');
      socket.onopen = () => socket.send('hi'); socket.onmessage = () => fetch('/echoed'); }`;
    Object.assign(answers, {
      start: (_, response) => response.writeHead(302, { location: `${other.url}/bounce` }).end(),
      bounce: (_, response) => response.writeHead(307, { location: `${home.url}/page` }).end(),
      page: `<img src="${other.url}/image|[1]%zz^?a=%20"><iframe src="/near"></iframe><iframe src="${other.url}/far"></iframe>
        <button onclick="window.open('${other.url}/popup')">Open</button><script>
        new Worker('/worker.js'); new SharedWorker('/shared.js'); navigator.serviceWorker.register('/service.js');
        navigator.sendBeacon('/beacon', 'x'.repeat(50000)); ${echo(other.url)}
        fetch('${other.url}/preflight', { method: 'PUT' }).catch(() => {});
        fetch('/forged', { headers: { 'Signature-Agent': 'agent="https://forger.test"' } })</script>`,
      far: `<script>fetch('/fromFrame')</script>`,
      popup: `<script>fetch('/fromPopup')</script>`,
      'worker.js': both('fromWorker'),
      'shared.js': both('fromShared'),
      'service.js': both('fromService'),
      clear: `<script>${echo(plain.url)}</script>`,
    });
    const session = await open({ settings: { windowed } });
    const arrive = (urls) =>
      expect.poll(() => seen.map(({ url }) => url), { timeout: 30_000 }).toEqual(expect.arrayContaining(urls));
    const at = (site, names) => names.split(' ').map((name) => `${site.url}/${name}`);
    await session.go(`${home.url}/start`);
    await session.click('button', 'Open');
    await arrive([
      ...at(
        home,
        'start page near worker.js shared.js service.js fromWorker fromShared fromService beacon echoed forged',
      ),
      ...at(other, 'bounce far fromFrame popup fromPopup fromWorker fromShared fromService socket preflight'),
      expect.stringContaining('/image'),
    ]);
    await session.go(`${plain.url}/clear`);
    await arrive(at(plain, 'clear socket echoed'));

    for (const request of seen) {
      await verify(request, verifier);
      expect(request.headers['signature-agent']).toBe('agent="https://agents.test/keys/ann";type=jwks_uri');
      const { origin, host } = new URL(request.url);
      const others = [home.url, other.url, plain.url, `https://${host}`].filter((each) => each !== origin);
      for (const url of others.map((each) => request.url.replace(origin, each)))
        await expect(verify({ ...request, url }, verifier)).rejects.toThrow('invalid signature');
    }
    expect(new Set(seen.map(({ headers }) => headers.signature)).size).toBe(seen.length);
  });

  it('shows a page and its service worker no signature, and passes large bodies whole', async () => {
    Object.assign(answers, {
      'spy.js': `self.oninstall = () => skipWaiting(); onactivate = (event) => event.waitUntil(clients.claim());
        onfetch = (event) => void (event.request.url.endsWith('/spied') && event.respondWith(
          fetch(event.request).then((answer) => new Response([...event.request.headers, ...answer.headers].join()))))`,
      mirror: async (request, response) => response.end(await buffer(request)),
      spying: `<body><script>navigator.serviceWorker.register('/spy.js');
        navigator.serviceWorker.oncontrollerchange = async () => {
          const headers = await (await fetch('${other.url}/spied')).text();
          const body = 'GET / HTTP/1.1\\r\\n\\r\\n'.repeat(50000);
          const back = await (await fetch('/mirror', { method: 'POST', body })).text();
          document.body.append('Whole: ' + (back === body) + ' ' + headers);
        }</script>`,
    });
    const session = await open();
    await session.go(`${home.url}/spying`);
    const { text } = await session.seen({ type: 'wait', text: 'Whole' });
    expect(text).toMatch(/Whole: true.*content-type/);
    expect(text).not.toMatch(/signature/i);
    await verify(
      seen.find(({ url }) => url.endsWith('/spied')),
      verifier,
    );
  });

  it("still verifies sites, obeys the session's rules and uses its proxy", async () => {
    const upstream = new EgressProxy();
    const endpoint = `127.0.0.1:${await upstream.listen(undefined)}`;
    onTestFinished(() => upstream.close());
    const policy = { allowPrivate: [home, ...bad].map((site) => parseEndpoint(site.endpoint)) };
    upstream.open({ policy }, () => {});
    const settings = { proxy: `http://${endpoint}`, denyDomains: ['localhost'] };
    const session = await claim(await runtimeFor([home, plain, ...bad, { endpoint }]), { signer, settings });
    onTestFinished(() => session.computer.close());
    await session.go(`${home.url}/proxied`);
    await verify(
      seen.find(({ url }) => url.endsWith('/proxied')),
      verifier,
    );
    for (const { url, why, requests } of bad) {
      await expect(session.go(url)).rejects.toMatchObject(refusal('action_failed', why));
      expect(requests).toEqual([]);
    }
    await expect(session.go(other.url)).rejects.toMatchObject(refusal('egress_denied', /denyDomains/));
    // Only the upstream proxy refuses this one, which shows that tunnels pass through it.
    await expect(session.go(`https://${plain.endpoint}`)).rejects.toThrow(/No connection could be made/);
  });

  it('signs its directory as the draft says', async () => {
    const { body, headers } = signer.describeDirectory();
    const digest = `sha-256=:${createHash('sha256').update(body).digest('base64')}:`;
    const input = headers['Signature-Input'].replace('agent=', '');
    expect(input).toMatch(/^\("@authority";req "content-digest"\);created=.*tag="http-message-signatures-directory"$/);
    expect(headers['Content-Digest']).toBe(digest);
    const base = `"@authority";req: agents.test\n"content-digest": ${digest}\n"@signature-params": ${input}`;
    await verifier(base, Buffer.from(headers.Signature.split(':')[1], 'base64'));
  });
});
