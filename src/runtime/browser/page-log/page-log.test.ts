import { beforeAll, describe, expect, it } from 'vitest';
import { noHttps, openSecureSite } from '../../../../test/support/https.ts';
import { claim, PERSON, refusal, runtimeFor } from '../../../../test/support/pages.ts';
import { deferred } from '../../../base/waiting.ts';

const TOKEN = 'WWWW-iiii-0042';

describe.skipIf(noHttps)('what the page did', () => {
  let site;
  let session;
  let broken;
  const click = (name) => session.act({ type: 'click', target: { name } });
  const read = async (query) => (await session.driver.pageLog(query)).entries;

  beforeAll(async () => {
    site = await openSecureSite();
    broken = site.add((_, response) => response.writeHead(500).end());
    session = await claim(await runtimeFor([site]), { secrets: { TOKEN: { value: TOKEN } } });
  });

  it("puts a failed request, a console error and an exception in the action's note and event", async () => {
    await session.go(
      site.add(`<button onclick="console.error('No stock for ${TOKEN}'); Promise.reject(new RangeError('Late'));
        const request = new XMLHttpRequest(); request.open('POST', '${broken}?n=1', false); request.send(); missing()">Buy</button>`),
    );
    const problems = [
      'The page logged an error: "No stock for {{TOKEN}}"',
      `A request of the page failed: POST ${new URL(broken).pathname} (status 500)`,
      'A script of the page failed: "Uncaught ReferenceError: missing is not defined"',
      'A script of the page failed: "Uncaught (in promise) RangeError: Late"',
    ];
    const { note } = await click('Buy');
    for (const problem of problems) expect(note).toContain(problem);
    expect(session.events.at(-1).pageErrors.toSorted()).toEqual(problems.toSorted());
    expect((await click('Buy')).note).toMatch(/^(?!.*No stock).*status 500/);
  });

  it('lists requests and messages in order, with redirects, and narrows them', async () => {
    const moved = site.add((_, response) => response.writeHead(302, { location: broken }).end());
    const after = (await read()).at(-1).seq;
    const page = site.add(
      `<script>console.warn('Old browser'); fetch('${moved}?access_token=abc').then(() => console.log('Done'))</script>`,
    );
    await session.go(page);
    await expect.poll(() => read({ after, find: 'done' })).toHaveLength(1);
    expect(await read({ after, kind: 'request', find: '/p' })).toMatchObject([
      { url: page, type: 'document', status: 200 },
      { url: `${moved}?access_token=[redacted]`, type: 'fetch', status: 302 },
      { url: broken, status: 500 },
    ]);
    expect(await read({ after, kind: 'console', limit: 1 })).toMatchObject([{ level: 'warning', text: 'Old browser' }]);
    expect(await read({ after, only: 'problems', find: '/p' })).toMatchObject([{ url: broken }]);
  });

  it('keeps only the latest of a flood, and nothing of a text too long to scrub', async () => {
    await session.go(
      site.add(
        `<script>for (let i = 0; i < 3000; i++) console.error('Line ' + i); console.log('x'.repeat(200000))</script>`,
      ),
    );
    await expect
      .poll(() => read({ kind: 'console', limit: 1 }))
      .toMatchObject([{ text: '(200000 characters, too long to keep)' }]);
    expect((await session.driver.pageLog({ kind: 'console' })).total).toBe(500);
  });

  it('keeps no part of a secret that is being typed, and cannot be searched for one', async () => {
    await session.go(
      site.add(`<input aria-label="Key" oninput="console.error('Bad ' + value); fetch('${broken}?q=' + value)">`),
    );
    const typed = await session.act({ type: 'type', target: { name: 'Key' }, text: '{{TOKEN}}' });
    expect(JSON.stringify([typed, await read({ limit: 500 }), session.events])).not.toContain('WW');
    expect(await read({ find: 'WWWW' })).toEqual([]);
  });

  it('cancels an address that has not answered as soon as another is asked for', async () => {
    const asked = deferred();
    const url = site.add(() => asked.resolve());
    const slow = session.act({ type: 'navigate', url }).catch((error) => error);
    await asked.promise;
    await expect.poll(async () => (await read({ find: url })).length).toBe(1);
    expect((await session.go(site.add('<title>Next</title>'))).title).toBe('Next');
    expect(await slow).toMatchObject(refusal('action_failed', /Another address was opened/));
  });

  it('keeps nothing from a takeover, and quotes the page in no event after one', async () => {
    await session.go(
      site.add(`<input autofocus id="code" oninput="console.log('Got ' + value)">
        <button onclick="console.error('Bad code ' + code.value)">Send</button>`),
    );
    const fence = await session.control.takeOver(PERSON);
    await session.control.person(PERSON, fence).act({ type: 'type', text: 'plum771' });
    await expect(read()).rejects.toMatchObject({ code: 'control_held' });
    await session.control.handBack(PERSON, fence);
    expect(await read({ find: 'plum' })).toEqual([]);
    expect((await click('Send')).note).toContain('Bad code');
    expect(session.events.at(-1).pageErrors).toEqual(['The page logged an error']);
  });
});
