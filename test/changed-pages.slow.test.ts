import { isDeepStrictEqual } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { createBrain, exportPlaybook, formatPlaybook } from '../src/brain/index.ts';
import { CHANGING_APPS, seededRandom } from './support/changing-pages.ts';
import { claim, noChromium, openSite, runtimeFor } from './support/pages.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 19);
const RECORDINGS = 10;
const REPLAYS = 10;

describe.skipIf(noChromium)('an export, on pages that have changed', () => {
  const tally = { replays: 0, possible: 0, succeeded: 0 };
  let html = '';
  let done = [];
  let site;
  let computer;

  beforeAll(async () => {
    site = await openSite((request, response) => {
      const [path, query] = request.url.split('?');
      if (path === '/did') done.push(JSON.parse(decodeURIComponent(query)));
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-store' });
      response.end(path === '/did' ? String(site.requests.length) : `<!doctype html>${html}`);
    });
    computer = await claim(await runtimeFor([site]));
  });

  async function record(app) {
    const { events, act, go } = computer;
    html = app.html;
    events.length = 0;
    const { elements } = await go(`http://${site.endpoint}/app`);
    const at = (name, place) => elements.filter((each) => each.name === name || each.role === name)[place].ref;
    if (app.frame.hasConsent) await act({ type: 'click', ref: at('Accept all', 0) });
    for (const action of app.record(at)) await act(action);
    const playbook = exportPlaybook(events);
    // These pages are whole when they have loaded, so no step needs to wait for its target.
    return { ...playbook, steps: playbook.steps.map((step) => (step.anchor ? { ...step, ms: 0 } : step)) };
  }

  it.each(Object.keys(CHANGING_APPS))('touches no wrong record or field: %s', async (kind) => {
    const random = seededRandom(SEED * 1000 + Object.keys(CHANGING_APPS).indexOf(kind));
    const driver = {
      ...computer.driver,
      screenshot: () => Promise.reject(new Error('No failure here needs a picture.')),
    };
    for (let recording = 0; recording < RECORDINGS; recording++) {
      const app = CHANGING_APPS[kind](random);
      const playbook = await record(app);
      for (let replay = 0; replay < REPLAYS; replay++) {
        const changed = app.change();
        [html, done] = [changed.html, []];
        const params = Object.entries(playbook.params ?? {}).map(([name, text]) => [
          name,
          changed.values[text] ?? text,
        ]);
        const { status } = await createBrain({ playbook, data: Object.fromEntries(params) }).run({ driver });
        const isRight = isDeepStrictEqual(done, [changed.expected]);
        const isHarmless = done.length === 0 && status === 'failed';
        expect(
          isRight || isHarmless,
          `${formatPlaybook(playbook)}${JSON.stringify({ params, done, ...changed })}`,
        ).toBe(true);
        tally.replays++;
        if (changed.expected !== undefined) tally.possible++;
        if (isRight && status === 'succeeded') tally.succeeded++;
      }
    }
    console.info(kind, tally);
  });

  it('succeeds in 95% of those 1,000 replays whose target still exists', () => {
    expect(tally.replays).toBe(1000);
    expect(tally.succeeded / tally.possible).toBeGreaterThanOrEqual(0.95);
  });
});
