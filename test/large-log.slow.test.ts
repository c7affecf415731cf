import { describe, expect, onTestFinished, test } from 'vitest';
import { verifyReceipt } from '../src/sdk/index.ts';
import { listen } from './support/loopback.ts';
import { noBrowser, serve } from './support/server.ts';

const LABEL = 'x'.repeat(1000);
const CHOOSE = { type: 'select', target: { role: 'listbox', name: 'Many' }, values: Array(200).fill(LABEL) };

describe.skipIf(noBrowser)('a very large log', () => {
  test('ends its session at the byte budget, and is signed, paged and proved by a server with a small heap', async () => {
    const page = `<label>Many <select multiple><option value="${LABEL}">One</select></label>`;
    const site = await listen((_request, response) => response.setHeader('content-type', 'text/html').end(page));
    onTestFinished(site.close);
    const flags = ['--price', '0', '--warm', '0', '--allow-private', site.endpoint];
    const env = { NODE_OPTIONS: '--max-old-space-size=192' };
    const first = await serve(flags, { env });
    const [full, orphan] = [
      await first.hire({ startUrl: site.url, record: false }),
      await first.hire({ startUrl: site.url, record: false }),
    ];
    for (let count = 0; count < 300; count++) expect((await orphan.act(CHOOSE)).status).toBe(200);
    let done = 0;
    while ((await full.act(CHOOSE)).status === 200) expect(done++).toBeLessThan(400);
    expect(await full.ended()).toMatchObject({
      endReason: 'resource_limit',
      error: { message: expect.stringContaining('64 MB') },
    });
    await first.stop('SIGKILL');

    const { api } = await serve(flags, { env, dataDir: first.dataDir });
    const jwks = (await api.get('/.well-known/jwks.json')).body;
    const receipt = await verifyReceipt((await api.get(`${orphan.path}/bundle`)).body, jwks);
    expect(receipt.endReason).toBe('node_lost');
    expect(await verifyReceipt((await api.get(`${orphan.path}/events/200/proof`)).body, jwks)).toEqual(receipt);
    const { events, next } = (await api.get(`${orphan.path}/events`)).body;
    expect(JSON.stringify(events).length).toBeLessThan(3 * 2 ** 20);
    expect(next).toBe(String(events.at(-1).seq));
  });
});
