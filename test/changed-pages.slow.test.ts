import { isDeepStrictEqual } from 'node:util';
import { describe, expect, it } from 'vitest';
import { createBrain, exportPlaybook, formatPlaybook } from '../src/brain/index.ts';
import { CHANGING_APPS, seededRandom } from './support/changing-pages.ts';
import { claim, noChromium, openSite, runtimeFor } from './support/pages.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 19);
const RECORDINGS = 10;
const REPLAYS = 10;

describe.skipIf(noChromium)('an export, on pages that have changed', () => {
  it('touches no wrong record or field in 1,000 replays, and finds 95% of those that are there', async () => {
    let html = '';
    let done = [];
    const site = await openSite((request, response) => {
      const [path, query] = request.url.split('?');
      if (path === '/did') done.push(JSON.parse(decodeURIComponent(query)));
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-store' });
      response.end(path === '/did' ? String(site.requests.length) : `<!doctype html>${html}`);
    });
    const url = `http://127.0.0.1:${site.port}/app`;
    const { driver, events, act, go } = await claim(await runtimeFor([site]));
    // These pages are whole when they have loaded, so no step needs to wait for them, and no failure needs a picture.
    const impatient = { ...driver, screenshot: () => Promise.reject(new Error('No picture is needed.')) };

    async function record(app) {
      html = app.html;
      events.length = 0;
      const { elements } = await go(url);
      const at = (name, place) => elements.filter((each) => each.name === name || each.role === name)[place].ref;
      if (app.frame.hasConsent) await act({ type: 'click', ref: at('Accept all', 0) });
      for (const action of app.record(at)) await act(action);
      const playbook = exportPlaybook(events);
      return { ...playbook, steps: playbook.steps.map((step) => (step.anchor ? { ...step, ms: 0 } : step)) };
    }

    const tally = { replays: 0, possible: 0, succeeded: 0 };
    const wrong = [];
    const missed = {};
    for (const [index, [kind, create]] of Object.entries(CHANGING_APPS).entries()) {
      const random = seededRandom(SEED * 1000 + index);
      for (let recording = 0; recording < RECORDINGS; recording++) {
        const app = create(random);
        const playbook = await record(app);
        for (let replay = 0; replay < REPLAYS; replay++) {
          const changed = app.change();
          [html, done] = [changed.html, []];
          const params = Object.entries(playbook.params ?? {}).map(([name, text]) => [
            name,
            changed.values[text] ?? text,
          ]);
          const data = Object.fromEntries(params);
          const { status } = await createBrain({ playbook, data }).run({ driver: impatient });
          const isRight = isDeepStrictEqual(done, [changed.expected]);
          if (!isRight && (done.length > 0 || status === 'succeeded'))
            wrong.push({ kind, playbook: formatPlaybook(playbook), data, done, ...changed });
          tally.replays++;
          if (changed.expected === undefined) continue;
          tally.possible++;
          if (isRight && status === 'succeeded') tally.succeeded++;
          else missed[kind] = (missed[kind] ?? 0) + 1;
        }
      }
    }
    console.info(tally, missed);
    expect(wrong.slice(0, 3)).toEqual([]);
    expect(tally.replays).toBe(1000);
    expect(tally.succeeded / tally.possible).toBeGreaterThanOrEqual(0.95);
  }, 900_000);
});
