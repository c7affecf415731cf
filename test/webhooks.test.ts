import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listen } from './support/loopback.ts';
import { noBrowser, serve } from './support/server.ts';

describe.skipIf(noBrowser)('webhooks', () => {
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  const received = [];
  let receiver;
  let denied;
  let flags;
  let server;

  beforeAll(async () => {
    denied = await listen((_, response) => response.end());
    receiver = await listen(async (request, response) => {
      const id = request.headers['webhook-id'];
      const isRepeat = received.some((earlier) => earlier.id === id);
      received.push({ id, ...new Webhook(secret).verify(await text(request), request.headers) });
      const status = { '/ok': 204, '/flaky': isRepeat ? 200 : 500, '/gone': 410, '/away': 307 }[request.url];
      response.writeHead(status, { location: denied.url }).end();
    });
    flags = ['--price', '0', '--minute-ms', '1200', '--allow-private', receiver.endpoint];
    server = await serve(flags);
  });
  afterAll(() => Promise.all([receiver.close(), denied.close()]));

  const hire = (path, request) => server.hire({ webhook: { url: receiver.url + path, secret }, ...request });
  const sentFor = ({ id }) => received.filter(({ data }) => data.sessionId === id);
  const deliveries = async (session) => (await session.get('/webhooks')).body.deliveries;

  test('a request for a person comes with a link that works, and the end with the result', async () => {
    const session = await hire('/ok', { playbook: [{ type: 'ask_human', reason: 'Solve this' }] });
    await expect
      .poll(() => sentFor(session))
      .toMatchObject([{ type: 'session.needs_human', data: { reason: 'Solve this' } }]);
    const ticket = new URL(sentFor(session)[0].data.controlUrl).searchParams.get('ticket');
    const person = server.as((await server.as().post('/api/tickets', { ticket })).body.token);
    await person.delete(`${session.path}/control?fence=${(await person.post(`${session.path}/control`)).body.fence}`);
    await expect
      .poll(() => sentFor(session).slice(1))
      .toMatchObject([{ type: 'session.ended', data: { result: { status: 'succeeded' } } }]);
  });

  test('a playbook that fails is completed, and is told and listed as failed', async () => {
    const session = await hire('/ok', { playbook: [{ type: 'navigate', url: denied.url }] });
    const failed = { status: 'completed', outcome: 'failed' };
    await expect.poll(() => sentFor(session)).toMatchObject([{ data: failed }]);
    expect((await server.api.get('/api/sessions?outcome=failed')).body.sessions).toMatchObject([
      { id: session.id, ...failed },
    ]);
  });

  test('a failure is retried under the same id, and 410 is final', async () => {
    const [flaky, gone] = [await hire('/flaky'), await hire('/gone')];
    await Promise.all([flaky.stop(), gone.stop()]);
    await expect.poll(() => deliveries(flaky)).toMatchObject([{ state: 'delivered', attempts: 2 }]);
    expect(sentFor(flaky)[1]).toEqual(sentFor(flaky)[0]);
    await expect
      .poll(() => deliveries(gone))
      .toMatchObject([{ state: 'failed', attempts: 1, problem: 'It answered 410.' }]);
  });

  test('the egress policy holds, for the URL and for a redirect', async () => {
    expect((await server.api.post('/api/sessions', { webhook: { url: denied.url, secret } })).body.error).toBe(
      'egress_denied',
    );
    const weak = await server.api.post('/api/sessions', { webhook: { url: receiver.url, secret: 'short' } });
    expect(weak.body.detail.field).toBe('webhook.secret');
    const session = await hire('/away');
    await session.stop();
    await expect.poll(() => deliveries(session)).toMatchObject([{ problem: 'It answered 307.' }]);
    expect(denied.connections()).toBe(0);
  });

  test('the end of a session that was lost in a crash is sent by the next start', async () => {
    const session = await hire('/ok');
    await server.stop('SIGKILL');
    server = await serve(flags, { dataDir: server.dataDir });
    await expect
      .poll(() => sentFor(session))
      .toMatchObject([{ type: 'session.ended', data: { endReason: 'node_lost' } }]);
  });
});
