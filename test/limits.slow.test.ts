import { beforeAll, describe, expect, it } from 'vitest';
import { claimDesktop, LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { claim, noChromium, openSite, runtimeFor } from './support/pages.ts';
import { descendantsOf, survivorsOf } from './support/pages-processes.ts';
import { serve } from './support/server.ts';

// Every hog here is bounded: it goes a little over a low limit, and would stop there if nothing stopped it.
const LIMITS = {
  memory: { options: { memoryLimitMb: 400 }, words: '400 MB of memory' },
  CPU: { options: { cpuLimitS: 4 }, words: '4 seconds of CPU' },
  processes: { options: { processLimit: 160 }, words: '160 processes and threads' },
  disk: { options: { diskLimitMb: 40 }, words: '40 MB of disk' },
};
const END_WITHIN = { timeout: 90_000 };

/** Returns the way to list the processes that this file starts from here on. */
function newProcesses() {
  const earlier = new Set(descendantsOf(process.pid).map(({ pid }) => pid));
  return () => descendantsOf(process.pid).filter(({ pid }) => !earlier.has(pid));
}

async function expectEnd(hog, action, resource) {
  // It may end before the action is answered.
  await hog.act(action).catch(() => {});
  const message = expect.stringContaining(LIMITS[resource].words);
  expect(await hog.computer.ended).toEqual({ reason: 'resource_limit', message });
  await hog.computer.close();
}

describe.skipIf(noChromium).each([
  ['auto', ['memory', 'CPU', 'processes', 'disk']],
  ['process', ['memory', 'disk']],
])('a page, with %s isolation', (isolation, resources) => {
  let site;

  const hogs = {
    memory: () => 'window.held = new Uint8Array(400 * 2 ** 20).fill(1)',
    CPU: () => `new Worker(scriptOf('for (const end = Date.now() + 60_000; Date.now() < end; );'))`,
    processes: () => `window.held = Array.from({ length: 130 }, () => new Worker(scriptOf('onmessage = () => {}')))`,
    disk() {
      const unfinished = site.add((_request, response) =>
        response.writeHead(200, { 'content-disposition': 'attachment' }).write(Buffer.alloc(48 * 2 ** 20)),
      );
      return `location = '${unfinished}'`;
    },
  };

  beforeAll(async () => {
    site = await openSite();
  });

  it.each(resources)('that eats %s ends its own session and spares its neighbour', END_WITHIN, async (resource) => {
    const runtime = await runtimeFor([site], { isolation, ...LIMITS[resource].options });
    const neighbour = await claim(runtime);
    const started = newProcesses();
    const hog = await claim(runtime);
    await hog.go(
      site.add(`<button onclick="eat()">Eat</button><script>
        const scriptOf = (text) => URL.createObjectURL(new Blob([text]));
        function eat() { ${hogs[resource]()} }
      </script>`),
    );
    const own = started();
    await expectEnd(hog, { type: 'click', target: { role: 'button', name: 'Eat' } }, resource);
    await expect.poll(() => survivorsOf(own)).toEqual([]);
    expect((await neighbour.go(site.add(`Spared by ${resource}`))).text).toContain(`Spared by ${resource}`);
    await runtime.close();
  });
});

describe.skipIf(skipWithoutDesktop())('a program on a desktop', () => {
  let runtime;
  let neighbour;

  async function openTerminal() {
    const desktop = await claimDesktop(runtime);
    await desktop.launch('terminal');
    return desktop;
  }

  beforeAll(async () => {
    runtime = await runtimeFor([], Object.assign({}, ...Object.values(LIMITS).map(({ options }) => options)));
    neighbour = await openTerminal();
  });

  it.each([
    ['memory', 'in its heap', `python3 -c "held = b'x' * 420_000_000; input()"`],
    ['memory', 'as a file', 'head -c 400M /dev/zero > /dev/shm/held'],
    ['CPU', 'in short-lived children', `for n in $(seq 300); do timeout 0.2 sha1sum /dev/zero; done`],
    ['processes', 'as orphans', 'for n in $(seq 160); do (setsid sleep 600 &); done'],
    ['disk', 'in two places', 'head -c 24M /dev/zero | tee .half > /tmp/half'],
    ['disk', 'in a deleted file', 'exec 7> /tmp/gone; rm /tmp/gone; head -c 44M /dev/zero >&7'],
  ])('that eats %s %s ends its own session and spares its neighbour', END_WITHIN, async (resource, _how, command) => {
    const started = newProcesses();
    const hog = await openTerminal();
    const own = started();
    await expectEnd(hog, { type: 'type', text: `${command}\n` }, resource);
    await expect.poll(() => survivorsOf(own)).toEqual([]);
    expect(await neighbour.run('echo spared')).toBe('spared');
  });

  it('that kills the agent has lost the desktop from inside', async () => {
    const desktop = await openTerminal();
    // The jail's first process is bubblewrap's, and its second is the agent.
    await desktop.act({ type: 'type', text: 'kill -KILL 2\n' }).catch(() => {});
    expect(await desktop.computer.ended).toMatchObject({ reason: 'lost', fromInside: true });
    expect(await neighbour.run('echo spared')).toBe('spared');
  });

  it('is not blamed when the jail is killed from outside', async () => {
    const started = newProcesses();
    const desktop = await claimDesktop(runtime);
    process.kill(started().find(({ parent }) => parent === process.pid).pid, 'SIGKILL');
    expect(await desktop.computer.ended).toMatchObject({ reason: 'lost', fromInside: false });
  });
});

describe.skipIf(skipWithoutDesktop())("a desktop's hirer", () => {
  let server;

  beforeAll(async () => {
    server = await serve(['--price', '0.05', '--disk-limit-mb', '40']);
  });

  it.each([
    ['fills the disk', 'head -c 44M /dev/zero > /tmp/full', 'resource_limit', LIMITS.disk.words],
    ['kills the agent', 'kill -KILL 2', 'computer_lost', 'The desktop died'],
  ])('who %s gets no credit', async (_what, command, endReason, words) => {
    const session = await server.hire({ tier: 'desktop', ...LOOPBACK_ONLY, record: false });
    await session.act({ type: 'launch', app: 'terminal' });
    await session.act({ type: 'type', text: `${command}\n` });
    expect(await session.ended()).toMatchObject({ endReason, error: { message: expect.stringContaining(words) } });
    expect((await session.get('/receipt')).body.receipt).toMatchObject({ charged: '50000', creditLeft: '0' });
  });
});
