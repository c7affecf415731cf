import { beforeAll, describe, expect, test } from 'vitest';
import { LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { openSite } from './support/pages.ts';
import { sdkOf } from './support/rooms.ts';
import { serve } from './support/server.ts';

const DESKTOP = { tier: 'desktop', record: false, ...LOOPBACK_ONLY };

describe.skipIf(skipWithoutDesktop())('what a desktop keeps, and what it gives away', () => {
  let site;
  let server;
  let commands = 0;

  beforeAll(async () => {
    site = await openSite();
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
  });

  /** Runs a command in the active terminal, and returns what the terminal then shows. */
  async function run(handle, command, options = {}) {
    const mark = ++commands;
    await handle.do({ type: 'type', text: `clear; ${command}; echo "end"-${mark}\n` }, options);
    return (await handle.do({ type: 'wait', text: `end-${mark}`, ms: 60_000 }, options)).observation.text;
  }
  const eventsOf = async (id) => (await server.api.get(`/api/sessions/${id}/events`)).body.events;
  const problemsOf = async (id) => (await eventsOf(id)).filter(({ kind }) => kind === 'error');

  test("the hire's files, and one that is put in later, are in the home folder", async () => {
    const session = await sdkOf(server).startSession({ ...DESKTOP, files: [{ name: 'in/a.txt', text: 'early-' }] });
    await session.writeFile('b.txt', 'late');
    const { observation } = await session.doAll([
      { type: 'launch', app: 'terminal' },
      { type: 'type', text: 'cat in/a.txt b.txt\n' },
      { type: 'wait', text: 'early-late', ms: 60_000 },
    ]);
    expect(observation.text).toContain('early-late');
    await session.stop();
  });

  test("a room's next desktop has the whole tree, and a person's names stay private in both", async () => {
    const room = await sdkOf(server).createRoom(DESKTOP);
    await room.writeFile('given/deep/a.txt', 'given');
    const first = await room.lease();
    await first.do({ type: 'launch', app: 'terminal' });
    await run(first, 'mkdir -p app/.git app/src; cp given/deep/a.txt app/src/b.txt; echo ref > app/.git/HEAD');
    await run(first, 'ln -s /etc outside; touch .netrc');
    expect(
      (await server.api.put(`/api/rooms/${room.id}/files/outside/x?lease=${first.leaseId}`, 'x')).body.message,
    ).toContain('its folder is a link');
    await room.deleteFile('outside/x');

    const path = `/api/sessions/${first.id}`;
    const { fence } = (await server.api.post(`${path}/control`)).body;
    const owner = sdkOf(server).getSession(first.id);
    await run(owner, 'curl -s hush.test; ln -s app hush-link; mkdir hush; echo mine > hush/hush.txt', { fence });
    await server.api.delete(`${path}/control?fence=${fence}`);
    await first.observe();
    await run(first, 'echo later > later.txt');
    const receipt = await owner.stop();
    const names = ['app/.git/HEAD', 'app/src/b.txt', 'given/deep/a.txt', 'hush/hush.txt', 'later.txt'];
    expect((await room.files()).map(({ name }) => name).sort()).toEqual(names);
    expect(receipt.files.map(({ name }) => name)).toEqual(expect.arrayContaining(['app/src/b.txt', 'later.txt']));
    const problems = JSON.stringify(await problemsOf(first.id));
    for (const said of ['egress_denied', 'outside', '.netrc', 'A file from a takeover'])
      expect(problems).toContain(said);

    const second = await room.lease();
    await second.do({ type: 'launch', app: 'terminal' });
    expect(await run(second, 'cat app/src/b.txt app/.git/HEAD hush/hush.txt')).toContain('givenref\nmine');
    const next = await sdkOf(server).getSession(second.id).stop();
    expect(next.files).toHaveLength(names.length);
    expect(JSON.stringify([receipt, next, await eventsOf(first.id), await eventsOf(second.id)])).not.toContain('hush');
  });

  test('a desktop with secrets is private and not recorded, unless the hire asks', async () => {
    const secrets = { PIN: { value: 'correct-horse-9', domains: ['*'] } };
    const hire = (more) => server.hire({ ...DESKTOP, record: undefined, ...more });
    async function recordingOf(session) {
      await sdkOf(server).getSession(session.id).do({ type: 'launch', app: 'terminal' });
      return (await session.stop()).recording;
    }
    const byDefault = await hire({ secrets });
    expect((await server.as().get(byDefault.path)).status).toBe(404);
    expect(await recordingOf(byDefault)).toBeNull();
    expect((await byDefault.get('/recording')).body.message).toContain('on a desktop with secrets');
    expect(await recordingOf(await hire({ secrets, record: true }))).not.toBeNull();

    const later = await hire();
    await sdkOf(server).getSession(later.id).do({ type: 'launch', app: 'terminal' });
    expect((await server.api.post(`${later.path}/secrets`, { secrets })).status).toBeLessThan(300);
    await later.stop();
    expect(JSON.stringify(await eventsOf(later.id))).toContain('The recording stops here: a desktop cannot mask');
  });

  test("30 downloads from one click all arrive in the desktop's browser", async () => {
    const startUrl = site.add(`<button>Get all</button><script>document.querySelector('button').onclick = () => {
      for (let n = 0; n < 30; n++) Object.assign(document.createElement('a'), { href: '?' + n, download: n + '.txt' }).click();
    }</script>`);
    const playbook = [{ type: 'click', target: { role: 'button', name: 'Get all' } }];
    const session = await server.hire({ ...DESKTOP, startUrl, playbook });
    expect((await session.ended()).result.artifacts).toHaveLength(30);
    expect(await problemsOf(session.id)).toEqual([]);
  });

  test("the desktop's browser asks its proxy for no name of its own after a login", async () => {
    const account = site.add('<h1>Signed in</h1>');
    const startUrl = site.add(`<form method="post" action="${account}"><input name="user" aria-label="User">
      <input name="password" type="password" aria-label="Password"><button>Sign in</button></form>`);
    const session = await server.hire({ ...DESKTOP, startUrl });
    const handle = sdkOf(server).getSession(session.id);
    await handle.do({ type: 'type', target: { role: 'textbox', name: 'User' }, text: 'ada@shop.test' });
    await handle.do({ type: 'type', target: { role: 'textbox', name: 'Password' }, text: 'correct-horse-9' });
    await handle.do({ type: 'click', target: { role: 'button', name: 'Sign in' } });
    await handle.do({ type: 'wait', text: 'Signed in', ms: 60_000 });
    // The proxy refuses and reports every other name. This one shows that it does, and comes after the leak check would.
    await handle.do({ type: 'navigate', url: site.add('<img src="http://last.test/a.png">') });
    await expect.poll(async () => JSON.stringify(await problemsOf(session.id))).toContain('last.test');
    await session.stop();
    expect((await problemsOf(session.id)).map(({ message }) => message.split(' ')[0])).toEqual(['last.test']);
  });
});
