import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { expect } from 'vitest';
import { listen } from './loopback.ts';

const PAGES = {
  '/': '<title>Orders</title><form method=post action=/save><label>Item <input name=item></label><button>Save</button></form>',
  '/login': `<title>Sign in</title><h1>Sign in</h1><form><label>User <input name=user></label>
    <label>Password <input type=password></label><button>Sign in</button></form>`,
};

/** A small app that keeps what is saved in it. It holds its answer to a save while `hold` has not been released. */
export async function startOrderApp() {
  const saved = [];
  let held = Promise.resolve();
  const app = await listen(async (request, response) => {
    if (request.url === '/private') return response.writeHead(302, { location: '/login' }).end();
    response.setHeader('content-type', 'text/html');
    if (request.url !== '/save') return response.end(PAGES[request.url.split('?')[0]]);
    const item = new URLSearchParams(await text(request)).get('item');
    if (item === 'refused') return response.writeHead(422).end('<p role=alert>Error: no such item</p>');
    saved.push(item);
    await held;
    response.end('<title>Saved</title><h1>Order saved</h1>');
  });
  return {
    ...app,
    timesSaved: (item) => saved.filter((each) => each === item).length,
    hold() {
      let release;
      held = new Promise((resolve) => {
        release = resolve;
      });
      return release;
    },
    playbook: {
      params: { item: null },
      steps: [
        { type: 'navigate', url: app.url },
        { type: 'type', target: { role: 'textbox', name: 'Item' }, text: '{{item}}' },
        { type: 'click', target: { role: 'button', name: 'Save' } },
        { type: 'expect', text: 'Order saved' },
      ],
    },
  };
}

/** The headers that sign a call to a job's hook. */
export function signHook(secret, body, { id = randomUUID(), at = new Date() } = {}) {
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, at, body),
  };
}

/** A job's runs, oldest first. */
export async function runsOf(api, job) {
  return (await api.get(`/api/jobs/${job.id}/runs?limit=200`)).body.runs.toReversed();
}

export async function createJob(api, request) {
  const { status, body } = await api.post('/api/jobs', request);
  expect(status, JSON.stringify(body)).toBe(201);
  return body;
}

/** Starts a run, and resolves with it once it has ended. */
export async function runToEnd(api, job, request = {}) {
  const { status, body } = await api.post(`/api/jobs/${job.id}/runs`, request);
  expect(status, JSON.stringify(body)).toBe(202);
  const read = async () => (await api.get(`/api/jobs/${job.id}/runs/${body.id}`)).body;
  await expect.poll(async () => (await read()).endedAt, { timeout: 80_000, interval: 100 }).not.toBeNull();
  return read();
}
