import { describe, expect, onTestFinished, test } from 'vitest';
import { call, finish, startModelServer } from './support/model-server.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';

describe.skipIf(noBrowser)('a startUrl with a user and a password', () => {
  test('signs in, and is shown to the model without them', async () => {
    const site = await openSite();
    const guarded = (html) =>
      site.add((request, response) => {
        const isKnown = request.headers.authorization === `Basic ${btoa('hushuser:hush@word')}`;
        response.writeHead(isKnown ? 200 : 401, { 'content-type': 'text/html', 'www-authenticate': 'Basic realm="a"' });
        response.end(isKnown ? html : 'Who are you?');
      });
    const [orders, invoices] = [guarded('Seven orders'), guarded('Nine invoices')];
    const home = guarded(`<a href="${orders.split('/').at(-1)}" target="_blank">Orders</a>`);
    const model = await startModelServer([
      call('click', { target: { role: 'link', name: 'Orders' } }),
      call('navigate', { url: invoices }),
      finish('Read.'),
    ]);
    onTestFinished(model.close);
    const server = await serve([
      ...['--price', '0', '--allow-private', site.endpoint],
      ...['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
    ]);

    const startUrl = home.replace('//', '//hushuser:hush%40word@');
    const session = await server.hire({ task: 'Count the orders.', startUrl, record: false });
    expect((await session.ended()).result.status).toBe('succeeded');
    expect(model.requests[0].text).toContain(`URL: ${home}`);
    expect(model.requests[1].news).toContain('Seven orders');
    expect(model.requests[2].news).toContain('Nine invoices');
    expect(JSON.stringify([model.requests.map(({ body }) => body), await session.events()])).not.toMatch(/hush/);
  });
});
