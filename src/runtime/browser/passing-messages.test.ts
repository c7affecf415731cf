import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, PERSON, runtimeFor } from '../../../test/support/pages.ts';
import { deferred } from '../../base/waiting.ts';

const TOKEN = 'WWWW-iiii-0042';

describe.skipIf(noChromium)('messages that came and went', () => {
  let site;
  let session;
  const note = async () => (await session.act({ type: 'wait', ms: 1 })).note;

  /** Opens a page, and returns a function that makes it run each step in turn, a few frames apart. */
  async function stage(html, ...steps) {
    const start = deferred();
    const end = deferred();
    const signals = [
      site.add((_, response) => start.promise.then(() => response.end())),
      site.add((_, response) => end.resolve(response.end())),
    ];
    await session.go(
      site.add(`<h1>Saved searches</h1>${html}<script>
        const add = (html) => document.body.insertAdjacentHTML('beforeend', html);
        const pause = async () => { for (let i = 0; i < 5; i++) await new Promise((resolve) => setTimeout(resolve, 90)) };
        onload = () => { Object.assign(new Image(), { src: '${signals[0]}', async onerror() {
          ${steps.join('; await pause(); ')}; await pause(); new Image().src = '${signals[1]}' } }) }</script>`),
    );
    // Listening begins just after an answer, and another action is sure to come after that.
    await note();
    return () => {
      start.resolve();
      return end.promise;
    };
  }

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]), { secrets: { TOKEN: { value: TOKEN } } });
  });

  it('tells of an alert that follows a slow save, once', async () => {
    const save = deferred();
    const done = deferred();
    const [saving, gone] = [
      site.add((_, response) => save.resolve(response)),
      site.add((_, response) => done.resolve(response.end())),
    ];
    await session.go(
      site.add(`<p id="out" role="alert"></p><button onclick="fetch('${saving}').then(() => { out.textContent = 'Card declined';
        setTimeout(() => { out.textContent = ''; fetch('${gone}') }, 500) })">Save</button>`),
    );
    expect((await session.act({ type: 'click', target: { role: 'button', name: 'Save' } })).note).toMatch(
      /still waiting/,
    );
    (await save.promise).end();
    await done.promise;
    expect(await note()).toBe('Shown for a moment, and gone now: "Card declined".');
    expect(await note()).toBeUndefined();
  });

  it.each([
    ['is added with no role', '', `add('<div id=m><b>Saved</b></div>')`, 'm.remove()'],
    ['fades in', '<p id="m" style="opacity:0;transition:.2s">Saved</p>', 'm.style.opacity = 1', 'm.style.opacity = 0'],
    [
      'is in a shadow root',
      `<p id="m"></p><script>m.attachShadow({ mode: 'open' })</script>`,
      `m.shadowRoot.innerHTML = '<b>Saved</b>'`,
      `m.shadowRoot.innerHTML = ''`,
    ],
    [
      'is in a frame',
      '<iframe srcdoc="<p>Framed</p><p id=m>"></iframe>',
      `frames[0].m.append('Saved')`,
      'frames[0].m.remove()',
    ],
    [
      'is on a busy page',
      `<p id="clock"></p><div id="rows"></div><script>setInterval(() => {
        clock.textContent = 'Time ' + Date.now(); rows.innerHTML = '<p>A row</p>'.repeat(200) }, 30)</script>`,
      `add('<div id=m>Saved</div>')`,
      'm.remove()',
    ],
  ])('tells of a message that %s', async (_, html, ...steps) => {
    await (await stage(html, ...steps))();
    expect(await note()).toBe('Shown for a moment, and gone now: "Saved".');
  });

  it('keeps the one failure among many messages, and says how many it left out', async () => {
    const texts = ['Could not send 1', ...Array.from({ length: 14 }, (_, index) => `Sent invoice ${index + 2}`)];
    const toasts = texts.map((text) => `add('<p class=toast>${text}</p>')`).join(';');
    await (await stage('', toasts, `document.querySelectorAll('.toast').forEach((each) => each.remove())`))();
    expect(await note()).toMatch(/: "Could not send 1", "Sent invoice 7", .*"Sent invoice 15" and 5 more\.$/);
  });

  it('tells of one whose page has gone too', async () => {
    const next = site.add('<title>Next</title>');
    (await stage('', `add('<p>Order 12 placed</p>')`, `location = '${next}'`))();
    await expect.poll(() => session.events.some(({ kind, url }) => kind === 'nav' && url === next)).toBe(true);
    expect(await note()).toMatch(/"Order 12 placed"/);
  });

  it('puts them in the header of a plain observation, scrubbed and within its budget', async () => {
    const toasts = [...'abcde'].map((letter) => `<p role=alert>Key ${TOKEN} ${`${letter}x `.repeat(100)}</p>`).join('');
    await (
      await stage(`<p>${'Filler. '.repeat(300)}</p><div id="m"></div>`, `m.innerHTML = '${toasts}'`, 'm.remove()')
    )();
    const text = await session.text({ maxChars: 1000 });
    expect(text).toMatch(/^Page.*\nURL.*\nShown for a moment, and gone now: "Key \{\{TOKEN\}\} ax/);
    expect(text.length).toBeLessThanOrEqual(1000);
  });

  it('leaves out what an observation shows or has shown, and signs of progress', async () => {
    const steps = [
      `add('<p id=m role=alert>Still here</p><p id=w>Loading rows</p>'); old.className = 'wide'`,
      'w.remove(); old.remove()',
    ];
    await (await stage('<p id="old">Old news</p><button onclick="m.remove()">Close</button>', ...steps))();
    expect(await note()).toBeUndefined();
    expect((await session.act({ type: 'click', target: { role: 'button', name: 'Close' } })).note).toBeUndefined();
  });

  it('does not tell of the echo of a secret that is being typed', async () => {
    await session.go(
      site.add(`<input aria-label="Key" oninput="out.textContent = 'Got ' + value; for (const end = Date.now() + 40; Date.now() < end; );">
        <p id="out" role="status"></p>`),
    );
    const typed = await session.act({ type: 'type', target: { role: 'textbox', name: 'Key' }, text: '{{TOKEN}}' });
    expect(JSON.stringify([typed, await note()])).not.toContain('WW');
  });

  it('keeps what appeared during a takeover from everyone', async () => {
    const play = await stage('', `add('<p id=m role=alert>Your code is 771</p>')`, 'm.remove()');
    const fence = await session.control.takeOver(PERSON);
    await play();
    await session.control.handBack(PERSON, fence);
    expect(JSON.stringify([await session.text(), await note(), session.events])).not.toContain('code is');
  });
});
