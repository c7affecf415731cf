import { createHash } from 'node:crypto';
import { chromium } from 'playwright-core';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { noHttps, openSecureSite } from '../../../../test/support/https.ts';
import { claim, noWindowed, PERSON, refusal, runtimeFor } from '../../../../test/support/pages.ts';
import { findPrograms } from '../../sandbox/programs.ts';

const PASSWORD = 'plum-tree-4471';
const md5 = (...parts) => createHash('md5').update(parts.join(':')).digest('hex');
const SCHEMES = {
  Basic: { challenge: 'Basic realm="Staff"', accepts: (header) => header === `Basic ${btoa(`ann:${PASSWORD}`)}` },
  Digest: {
    challenge: 'Digest realm="Staff", nonce="abc", qop="auth"',
    accepts(header, { method, url }) {
      const field = (name) => new RegExp(`\\b${name}="?([^",]*)`).exec(header)?.[1];
      const proof = md5(md5('ann', 'Staff', PASSWORD), 'abc', field('nc'), field('cnonce'), 'auth', md5(method, url));
      return field('response') === proof;
    },
  },
};
const APP = `<button onclick="use((store) => store.put({ id: 'me', token: 'tok-1', at: new Date(0), key: new Uint8Array([7]) }))">Log in</button>
  <button onclick="use((store) => store.put({ id: 'photo', file: new Blob(['x']) }))">Add</button><p id="who"></p><script>
  function use(work) {
    const opening = indexedDB.open('auth', 3);
    opening.onupgradeneeded = () => opening.result.createObjectStore('users', { keyPath: 'id' }).createIndex('byToken', 'token');
    opening.onsuccess = () => {
      const store = opening.result.transaction('users', 'readwrite').objectStore('users');
      work(store);
      const finding = store.index('byToken').get('tok-1');
      store.transaction.oncomplete = () => {
        const me = finding.result;
        who.textContent = me ? 'In since ' + me.at.getUTCFullYear() + ' with ' + me.key[0] : 'Logged out';
      };
    };
  }
  use(() => {})</script>`;

describe.skipIf(noHttps)('logins', () => {
  let site;
  let runtime;
  const open = async (options) => {
    const session = await claim(runtime, options);
    onTestFinished(() => session.computer.close());
    return session;
  };
  const guarded = ({ challenge, accepts }) =>
    site.add((request, response) => {
      const { authorization = '' } = request.headers;
      const isIn = accepts(authorization, request);
      response.writeHead(isIn ? 200 : 401, { 'content-type': 'text/html', 'www-authenticate': challenge });
      response.end(isIn ? `Welcome. You sent ${authorization}` : 'Staff only');
    });
  const shows = (session, text) => session.seen({ type: 'wait', text });

  beforeAll(async () => {
    site = await openSecureSite();
    runtime = await runtimeFor([site]);
  });

  it.each(['Basic', 'Digest'])('answers a %s prompt with a secret, and a later session needs none', async (scheme) => {
    const url = guarded(SCHEMES[scheme]);
    const first = await open({ secrets: { STAFF: { value: PASSWORD } } });
    expect((await first.go(url)).dialog).toEqual({
      type: 'login',
      message: `${site.url} asks for a user name and password (Staff).`,
    });
    const answer = (password) => first.seen({ type: 'dialog', accept: true, username: 'ann', password });
    await expect(answer('not-this-one')).rejects.toMatchObject(refusal('action_failed', /refused that user name/));
    const page = await answer('{{STAFF}}');
    expect(page.text).toContain('Welcome');

    const later = await open({ storage: await first.computer.exportStorage() });
    const again = await later.go(url);
    expect(again.text).toContain('Welcome');
    const told = JSON.stringify([page, again, first.events, later.events]);
    for (const secret of [PASSWORD, btoa(`ann:${PASSWORD}`), 'not-this-one']) expect(told).not.toContain(secret);
  });

  it('lets a prompt be declined, left or answered by a person, and gives no secret to another site', async () => {
    const url = guarded(SCHEMES.Basic);
    const session = await open({ secrets: { STAFF: { value: PASSWORD, domains: ['example.com'] } } });
    await session.go(url);
    const answer = { type: 'dialog', accept: true, username: 'ann' };
    await expect(session.act({ ...answer, password: '{{STAFF}}' })).rejects.toThrow(/only on example.com/);
    expect((await session.seen({ type: 'dialog', accept: false })).text).toContain('Staff only');
    await session.go(url);
    expect((await session.go(site.add('Elsewhere'))).text).toContain('Elsewhere');
    await session.go(url);
    const person = session.control.person(PERSON, await session.control.takeOver(PERSON));
    expect((await person.act({ ...answer, password: PASSWORD })).observation.text).toContain('Welcome');
  });

  it('leaves a prompt to a CDP client that has the password itself', async () => {
    const session = await open();
    const browser = await chromium.connectOverCDP((await session.driver.openCdp()).url);
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ httpCredentials: { username: 'ann', password: PASSWORD } });
    await page.goto(guarded(SCHEMES.Basic));
    expect(await page.textContent('body')).toContain('Welcome');
  });

  it('asks again when a saved password has been changed, and forgets it', async () => {
    const httpLogins = [{ origin: site.url, realm: 'Staff', username: 'ann', password: 'last-year' }];
    const session = await open({ storage: { httpLogins } });
    expect((await session.go(guarded(SCHEMES.Basic))).dialog.message).toMatch(/refused/);
    expect((await session.computer.exportStorage()).httpLogins).toBeUndefined();
  });

  it('carries a login in IndexedDB from Playwright, through a session, and back, and says what it left out', async () => {
    const url = site.add(APP);
    const browser = await chromium.launch({
      executablePath: findPrograms().chromium,
      args: ['--disable-background-networking'],
    });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    await page.goto(url);
    await page.getByText('Log in').click();
    await page.getByText('In since').waitFor();

    const session = await open({ storage: await page.context().storageState({ indexedDB: true }) });
    await session.go(url);
    await shows(session, 'In since 1970 with 7');
    await session.click('button', 'Add');
    await expect
      .poll(async () => (await session.computer.exportStorage()) && session.events.at(-1).code)
      .toBe('storage_left_out');
    const storageState = await session.computer.exportStorage();
    const back = await browser.newPage({ storageState, ignoreHTTPSErrors: true });
    await back.goto(url);
    await expect.poll(() => back.locator('#who').textContent()).toBe('In since 1970 with 7');
  });

  it.skipIf(noWindowed)(
    'declines a passkey at once in full Chromium, whose own prompt would swallow clicks',
    async () => {
      const session = await open({ settings: { windowed: true } });
      await session.go(
        site.add(
          `<button onclick="navigator.credentials.get({ publicKey: { challenge: new Uint8Array(32) } })
      .catch(({ name }) => document.body.append(name))">Passkey</button>
      <button onclick="this.append(' chosen')">Password</button>`,
          'localhost',
        ),
      );
      await session.click('button', 'Passkey');
      expect((await shows(session, 'NotAllowedError')).text).toContain('NotAllowedError');
      expect((await session.click('button', 'Password')).text).toContain('Password chosen');
    },
  );
});
