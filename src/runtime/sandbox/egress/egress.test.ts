import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { claim, noChromium, openSite, refusal, runtimeFor } from '../../../../test/support/pages.ts';
import { endpointOf } from '../../../guard/address-policy.ts';
import { parseWebAddress } from '../../browser/actions/web-address.ts';
import { routeTo } from './egress-rules.ts';

describe('the rules, with no socket', () => {
  const names = {
    'shop.example': ['93.184.216.34'],
    'inside.example': ['10.0.0.5'],
    'mixed.example': ['10.0.0.5', '93.184.216.34'],
  };
  const resolve = async (host) => names[host] ?? Promise.reject(new Error('not found'));
  const route = (url, rules) => routeTo(endpointOf(new URL(url)), { policy: { allowPrivate: [] }, resolve, ...rules });

  it.each([
    '[::1]',
    '[::ffff:10.0.0.1]',
    '[64:ff9b::a00:1]',
    '2130706433',
    '0x7f.1',
    '100.64.0.1',
    '169.254.1.1',
    '0',
    'a.localhost',
    'inside.example',
  ])('refuses %s as private', (host) =>
    expect(route(`http://${host}/`)).rejects.toMatchObject(refusal('egress_denied', /--allow-private/)),
  );

  it('dials only the addresses that passed', async () => {
    expect(await route('https://mixed.example')).toEqual({ addresses: ['93.184.216.34'] });
  });

  it('lets denyDomains win, and lets allowDomains open nothing private', async () => {
    const both = { allowDomains: ['example'], denyDomains: ['shop.example'] };
    await expect(route('https://SHOP.example.', both)).rejects.toMatchObject(refusal('egress_denied', /denyDomains/));
    await expect(route('https://inside.example', both)).rejects.toMatchObject(refusal('egress_denied', /private/));
    await expect(route('https://shop.example', { allowDomains: [] })).rejects.toMatchObject(
      refusal('egress_denied', /allowDomains/),
    );
  });

  it('holds an upstream proxy, and what is asked of it, to the same policy', async () => {
    await expect(route('https://shop.example', { proxy: 'http://inside.example:8080' })).rejects.toMatchObject(
      refusal('egress_denied'),
    );
    await expect(route('https://inside.example', { proxy: 'http://shop.example:8080' })).rejects.toMatchObject(
      refusal('egress_denied'),
    );
    expect((await route('https://unknown.example', { proxy: 'http://shop.example:8080' })).addresses).toEqual([
      '93.184.216.34',
    ]);
  });

  it('opens web addresses only', () => {
    const read = (text) => parseWebAddress(text, 'https://shop.example/a/b');
    expect(['shop.example/x', 'localhost:3000', '/cart', 'HTTP://A.example'].map(read)).toEqual([
      'https://shop.example/x',
      'http://localhost:3000/',
      'https://shop.example/cart',
      'http://a.example/',
    ]);
    for (const text of [
      'file:///notes.txt',
      'javascript:void(0)',
      'chrome://version',
      'view-source:https://a.example',
      'data:,x',
    ]) {
      expect(() => read(text)).toThrow(/Only http and https/);
    }
    expect(() => read('two words')).toThrow(/not a web address/);
  });
});

describe.skipIf(noChromium).each(['auto', 'process'])('the proxy, with %s isolation', (isolation) => {
  let allowed;
  let denied;
  let runtime;

  beforeAll(async () => {
    [allowed, denied] = [await openSite(), await openSite()];
    runtime = await runtimeFor([allowed], { isolation });
  });

  it('lets no route from an allowed server reach a denied one', async () => {
    const session = await claim(runtime);
    const target = denied.add('Denied');
    const udp = createSocket('udp4');
    let packets = 0;
    await once(udp.on('message', () => packets++).bind(0, '127.0.0.1'), 'listening');
    onTestFinished(() => udp.close());
    const isRefused = (url) =>
      expect(session.go(url)).rejects.toMatchObject(
        refusal('egress_denied', new RegExp(`--allow-private ${denied.endpoint}`)),
      );
    await isRefused(target);
    await isRefused(target.replace('http:', 'https:'));
    await isRefused(allowed.add((_, response) => response.writeHead(302, { location: target }).end()));
    await expect(session.act({ type: 'tab', op: 'new', url: target })).rejects.toMatchObject(refusal('egress_denied'));
    for (const html of [
      `<script>location = '${target}'</script>`,
      `<meta http-equiv="refresh" content="0;${target}">`,
    ]) {
      await session.go(allowed.add(html)).catch(() => {});
      await expect.poll(() => session.text()).toContain('is a private address');
    }
    const worker = `fetch('${target}').catch(() => postMessage(0))`;
    await session.go(
      allowed.add(`<link rel="preconnect" href="${denied.url}"><iframe src="${target}"></iframe><a href="${target}" target="_blank">Popup</a><script>
        const failed = (source) => new Promise((resolve) => { source.onerror = source.onmessage = resolve });
        const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${udp.address().port}' }] });
        peer.createDataChannel('x');
        navigator.sendBeacon('${target}');
        Promise.allSettled([
          peer.setLocalDescription(),
          fetch('${target}'),
          failed(Object.assign(new Image(), { src: '${target}' })),
          failed(new WebSocket('ws://${denied.endpoint}')),
          failed(new EventSource('${target}')),
          failed(new Worker(URL.createObjectURL(new Blob([${JSON.stringify(worker)}])))),
        ]).then(() => document.body.append('All tried'));
      </script>`),
    );
    await session.act({ type: 'wait', text: 'All tried' });
    await expect(session.act({ type: 'back' })).rejects.toMatchObject(refusal('egress_denied'));
    await session.act({ type: 'forward' });
    expect((await session.act({ type: 'click', target: { role: 'link', name: 'Popup' } })).note).toContain(
      '--allow-private',
    );
    expect([denied.connections(), packets]).toEqual([0, 0]);
    expect(session.events.filter(({ kind }) => kind === 'error')).toEqual([
      { kind: 'error', code: 'egress_denied', message: expect.stringContaining(denied.endpoint) },
    ]);
    await session.computer.close();
  });
});

describe.skipIf(noChromium)("a session's own settings", () => {
  it('applies its domain lists, and blocks nothing else', async () => {
    const site = await openSite();
    site.server.on('upgrade', (_request, socket) =>
      socket.end('HTTP/1.1 400 No\r\n\r\n', () => site.requests.push('upgrade')),
    );
    const session = await claim(await runtimeFor([site]), {
      settings: { allowDomains: ['a.localhost'], denyDomains: ['ads.a.localhost'] },
    });
    expect((await session.driver.observe()).url).toBe('about:blank');
    expect((await session.seen({ type: 'tab', op: 'new' })).tabs).toHaveLength(2);
    expect(
      (await session.go(site.add('Fine <script>new WebSocket("ws://" + location.host)</script>', 'www.a.localhost')))
        .text,
    ).toContain('Fine');
    await expect.poll(() => site.requests).toContain('upgrade');
    expect(session.events.filter(({ kind }) => kind === 'error')).toEqual([]);
    await expect(session.go(site.add('', 'b.localhost'))).rejects.toMatchObject(
      refusal('egress_denied', /b.localhost is not in .*allowDomains/),
    );
    await expect(session.go(site.add('', 'ads.a.localhost'))).rejects.toMatchObject(
      refusal('egress_denied', /denyDomains/),
    );
    await session.go(
      site.add(
        `<script>
      const tries = Array.from({ length: 150 }, (_, n) => fetch('http://n' + n + '.localhost:${site.port}/'));
      Promise.allSettled(tries).then(() => document.body.append('All tried'));
    </script><body>`,
        'a.localhost',
      ),
    );
    await session.act({ type: 'wait', text: 'All tried', ms: 60_000 });
    expect(session.events.filter(({ kind }) => kind === 'error')).toHaveLength(101);
  });

  it('goes through an HTTP or a SOCKS proxy, and keeps its password to itself', async () => {
    const [site, upstream] = [await openSite(), await openSite()];
    const viaHttp = upstream.add((request, response) =>
      response.end(`Upstream got ${request.url} ${atob(request.headers['proxy-authorization'].slice(6))}`),
    );
    const socks = createServer((socket) => {
      const replies = [
        Buffer.from([5, 0]),
        Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
        'HTTP/1.1 200 OK\r\ncontent-length: 9\r\nconnection: close\r\n\r\nVia SOCKS',
      ];
      socket.on('error', () => {}).on('data', () => socket.write(replies.shift() ?? ''));
    });
    await once(socks.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void socks.close());
    const socksEndpoint = `127.0.0.1:${socks.address().port}`;
    const runtime = await runtimeFor([site, upstream, { endpoint: socksEndpoint }]);
    const url = site.url + new URL(viaHttp).pathname;
    const first = await claim(runtime, { settings: { proxy: `http://ann:p%40ss-word@${upstream.endpoint}` } });
    expect((await first.go(url)).text).toContain(`Upstream got ${url} ann:[hidden]`);
    const second = await claim(runtime, { settings: { proxy: `socks5://${socksEndpoint}` } });
    expect((await second.go(url)).text).toContain('Via SOCKS');
    expect(site.connections()).toBe(0);
  });
});
