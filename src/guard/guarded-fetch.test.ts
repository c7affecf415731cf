import { tick } from 'undici/lib/util/timers.js';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../test/support/loopback.ts';
import { createGuardedFetch } from './guarded-fetch.ts';
import { readOutgoingProxies } from './outgoing-proxies.ts';

const noSuchName = () => Promise.reject(new Error('ENOTFOUND'));

test('it dials the address that it checked, and follows no redirect to a denied server', async () => {
  const denied = await listen((_, response) => response.end());
  const allowed = await listen((request, response) => {
    if (request.url === '/away') response.writeHead(302, { location: denied.url });
    response.end(request.headers.host);
  });
  const policy = { allowPrivate: [{ host: 'site.test', port: allowed.port }] };
  const guarded = createGuardedFetch(policy, async () => ['127.0.0.1']);

  expect(await (await guarded.fetch(`http://site.test:${allowed.port}/`)).text()).toBe(`site.test:${allowed.port}`);
  for (const url of [denied.url, `http://site.test:${allowed.port}/away`]) {
    await expect(guarded.fetch(url)).rejects.toMatchObject({ code: 'egress_denied' });
  }
  expect(denied.connections()).toBe(0);
  await Promise.all([guarded.close(), allowed.close(), denied.close()]);
});

test('a proxy is given a name that does not resolve here only if the operator says so', async () => {
  const proxy = await listen((request, response) => response.end(request.url));
  const proxies = readOutgoingProxies({ HTTP_PROXY: proxy.url });
  const open = (allowUnresolved) => createGuardedFetch({ allowPrivate: [], allowUnresolved }, noSuchName, [], proxies);
  const [strict, trusting] = await Promise.all([open(false), open(true)]);
  onTestFinished(() => Promise.all([strict.close(), trusting.close(), proxy.close()]));
  const url = 'http://wiki.company.example/';

  for (const call of [strict.fetch, strict.patientFetch, strict.check]) {
    await expect(call(url)).rejects.toThrow('--allow-unresolved');
  }
  expect(proxy.connections()).toBe(0);
  await trusting.check(url);
  expect(await (await trusting.fetch(url)).text()).toBe(url);
});

test.each(['directly', 'through a proxy'])('only the patient fetch waits beyond five minutes, %s', async (route) => {
  const waiting = [];
  const slow = await listen((_, response) => waiting.push(response));
  const proxies = route === 'directly' ? undefined : readOutgoingProxies({ HTTP_PROXY: slow.url });
  const policy = { allowPrivate: [{ host: 'model.test', port: slow.port }] };
  const guarded = createGuardedFetch(policy, async () => ['127.0.0.1'], [], proxies);
  onTestFinished(() => Promise.all([guarded.close(), slow.close()]));
  const [plain, patient] = [guarded.fetch, guarded.patientFetch].map((call) =>
    call(`http://model.test:${slow.port}/`).then(
      (response) => response.text(),
      ({ cause }) => cause.code,
    ),
  );
  await expect.poll(() => waiting).toHaveLength(2);

  // undici keeps a clock of its own, on which a timer starts at the next tick.
  for (const ms of [1000, 400_000]) tick(ms);
  expect(await plain).toBe('UND_ERR_HEADERS_TIMEOUT');
  for (const response of waiting) response.end('late');
  expect(await patient).toBe('late');
});
