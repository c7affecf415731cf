import { expect, test } from 'vitest';
import { listen } from '../../test/support/loopback.ts';
import { openGuardedFetch } from './guarded-fetch.ts';

test('it dials the address that it checked, and follows no redirect to a denied server', async () => {
  const denied = await listen((_, response) => response.end());
  const allowed = await listen((request, response) => {
    if (request.url === '/away') response.writeHead(302, { location: denied.url });
    response.end(request.headers.host);
  });
  const policy = { allowPrivate: [{ host: 'site.test', port: allowed.port }] };
  const guarded = await openGuardedFetch(policy, async () => ['127.0.0.1']);

  expect(await (await guarded.fetch(`http://site.test:${allowed.port}/`)).text()).toBe(`site.test:${allowed.port}`);
  for (const url of [denied.url, `http://site.test:${allowed.port}/away`]) {
    await expect(guarded.fetch(url)).rejects.toMatchObject({ code: 'egress_denied' });
  }
  expect(denied.connections()).toBe(0);
  await Promise.all([guarded.close(), allowed.close(), denied.close()]);
});
