import { chromium } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { findPrograms } from '../src/runtime/sandbox/programs.ts';
import { claimDesktop, LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { openSite, refusal, runtimeFor } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';

/** Shows the three parts of a login. With `?as=NAME`, it first stores them. */
function app(request, response) {
  const name = new URL(request.url, 'http://site').searchParams.get('as');
  const cookie = name ?? /who=(\w+)/.exec(request.headers.cookie ?? '')?.[1];
  response.writeHead(200, { 'content-type': 'text/html', ...(name && { 'set-cookie': `who=${name}; HttpOnly` }) });
  response.end(`<title>App</title><p id="who"></p><script>
    const user = ${JSON.stringify(name)};
    if (user) localStorage.who = user;
    const opening = indexedDB.open('auth');
    opening.onupgradeneeded = () => opening.result.createObjectStore('users');
    opening.onsuccess = () => {
      const store = opening.result.transaction('users', 'readwrite').objectStore('users');
      if (user) store.put(new Map([['name', user], ['since', new Date(0)], ['key', new Uint8Array([7])]]), 'me');
      const me = store.get('me');
      store.transaction.oncomplete = () => {
        const kept = me.result && [me.result.get('name'), me.result.get('since').getUTCFullYear(), me.result.get('key')];
        who.textContent = ['Seen', '${cookie}', localStorage.who, kept].join(' ');
      };
    };
  </script>`);
}

describe.skipIf(noBrowser || skipWithoutDesktop())('a profile, between Playwright, desktops and browsers', () => {
  let site;
  let url;
  let server;
  const hire = (request) => server.hire({ ...LOOPBACK_ONLY, record: false, ...request });
  const seenIn = async (session) =>
    /Seen .*/.exec((await session.act({ type: 'wait', text: 'Seen' })).body.observation.text)[0];
  const leftOutOf = async (session) =>
    (await session.events()).filter(({ code }) => code === 'storage_left_out').map(({ message }) => message);

  beforeAll(async () => {
    site = await openSite();
    url = site.add(app);
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
  });

  it("starts a desktop from Playwright's state, says what is left out, and saves what changed", async () => {
    const browser = await chromium.launch({ executablePath: findPrograms().chromium });
    const page = await browser.newPage();
    await page.goto(`${url}?as=ann`);
    await page.getByText('Seen').waitFor();
    await page.evaluate(async () => {
      await (await navigator.storage.getDirectory()).getFileHandle('notes', { create: true });
      const opening = indexedDB.open('photos');
      opening.onupgradeneeded = () => opening.result.createObjectStore('all').put({ file: new Blob(['x']) }, 1);
      await new Promise((resolve) => opening.addEventListener('success', resolve));
    });
    const state = await page.context().storageState({ indexedDB: true, opfs: true });
    await browser.close();
    state.cookies.push({ name: '__Host-bad', value: '1', domain: 'shop.example' });
    const httpLogins = [{ origin: 'https://staff.example', realm: '', username: 'ann', password: 'plum-tree-4471' }];
    const { leftOut } = (await server.api.put('/api/profiles/work', { ...state, httpLogins })).body;
    expect(leftOut).toEqual([expect.stringContaining('private files'), expect.stringContaining('"photos"')]);

    const desktop = await hire({ tier: 'desktop', profile: 'work', saveProfile: true, startUrl: url });
    expect(await seenIn(desktop)).toBe('Seen ann ann ann,1970,7');
    expect(await leftOutOf(desktop)).toEqual([
      expect.stringMatching(/refused 1 .* shop\.example/),
      expect.stringMatching(/HTTP passwords.*staff\.example/),
    ]);
    await desktop.act({ type: 'navigate', url: `${url}?as=bob` });
    await seenIn(desktop);
    await desktop.stop();
    const later = await hire({ profile: 'work', startUrl: url });
    expect(await seenIn(later)).toBe('Seen bob bob bob,1970,7');
    await later.stop();
  });

  it('makes a new profile from a desktop whose browser windows were closed', async () => {
    const desktop = await hire({ tier: 'desktop', profile: 'new', saveProfile: true, startUrl: `${url}?as=cy` });
    await seenIn(desktop);
    const [{ id }] = (await desktop.act({ type: 'wait', text: 'Seen' })).body.observation.tabs;
    expect((await desktop.act({ type: 'tab', op: 'close', id })).body.observation.tabs).toEqual([]);
    await desktop.act({ type: 'navigate', url });
    expect(await seenIn(desktop)).toBe('Seen cy cy cy,1970,7');
    await desktop.act({ type: 'press', keys: 'Control+W' });
    await desktop.stop();
    const { cookies, origins } = (await server.api.get('/api/profiles/new')).body;
    expect(cookies).toMatchObject([{ name: 'who', value: 'cy', httpOnly: true }]);
    expect(origins).toMatchObject([{ localStorage: [{ value: 'cy' }], indexedDB: [{ name: 'auth' }] }]);
  });

  it('keeps HTTP passwords for the next browser, and exports nothing once the browser is killed', async () => {
    const httpLogins = [{ origin: 'https://staff.example', realm: '', username: 'ann', password: 'plum-tree-4471' }];
    const desktop = await claimDesktop(await runtimeFor([site]), { storage: { httpLogins } });
    expect(await desktop.computer.exportStorage()).toEqual({ cookies: [], origins: [], httpLogins });
    await desktop.launch('terminal');
    await desktop.run('kill -9 $(readlink $XDG_CONFIG_HOME/chromium/SingletonLock | sed s/.*-//)');
    await expect(desktop.computer.exportStorage()).rejects.toMatchObject(refusal('action_failed', /could not be read/));
    expect(desktop.events).toContainEqual(
      expect.objectContaining({ message: expect.stringMatching(/quit or killed/) }),
    );
  });
});
