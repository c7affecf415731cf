import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { chromiumPath, claim, noChromium, openSite, refusal, runtimeFor } from '../../../test/support/pages.ts';
import { descendantsOf, survivorsOf } from '../../../test/support/pages-processes.ts';
import { skipWithout } from '../../../test/support/programs.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { openRuntime } from '../index.ts';
import { findPrograms, probeJail } from '../sandbox/programs.ts';
import { Capacity } from './capacity.ts';

const noJail = noChromium || skipWithout('a jail', (await probeJail(findPrograms({ chromiumPath }))) === null);
const isolations = noJail ? ['process'] : ['jail', 'process'];
const scratchOf = (workDir) => readFileSync(join(workDir, readdirSync(workDir)[0]), 'utf8');

function fakeBrowser(script) {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, 'browser'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return join(folder, 'browser');
}

/** The processes that this test file starts from here on. */
function watchProcesses() {
  const earlier = descendantsOf(process.pid).map(({ pid }) => pid);
  return () => descendantsOf(process.pid).filter(({ pid }) => !earlier.includes(pid));
}

it('gives places in order of arrival, and none beyond its capacity', async () => {
  const capacity = new Capacity(1);
  const release = capacity.take();
  expect(() => capacity.take()).toThrow(/queueTimeoutS/);
  const impatient = new AbortController();
  const [first, second, third] = [capacity.queue(impatient.signal), capacity.queue(), capacity.queue()];
  impatient.abort(new Error('Gave up.'));
  await expect(first).rejects.toThrow('Gave up.');
  release();
  release();
  await second;
  expect(capacity.hasFreeSlot()).toBe(false);
  const rest = Array.from({ length: 199 }, () => capacity.queue());
  await expect(capacity.queue()).rejects.toMatchObject(refusal('at_capacity'));
  capacity.close();
  for (const waiting of [third, ...rest]) await expect(waiting).rejects.toMatchObject(refusal('shutting_down'));
});

it('says in one sentence that there is no browser', async () => {
  await expect(openRuntime({ chromiumPath: join(scratchFolder(), 'none') })).rejects.toMatchObject(
    refusal('program_missing', /doctor --fix/),
  );
});

describe.skipIf(noChromium)('the runtime', () => {
  it('says why there is no jail, or refuses if one is required', async () => {
    const { chromium } = findPrograms({ chromiumPath });
    vi.stubEnv('PATH', scratchFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await runtimeFor([], { chromiumPath: chromium })).toMatchObject({
      isolation: 'process',
      isolationNote: expect.stringMatching(/bubblewrap|Linux/),
    });
    await expect(openRuntime({ chromiumPath: chromium, isolation: 'jail' })).rejects.toMatchObject(
      refusal('program_missing'),
    );
  });

  it('lets nothing cross between four sessions, or pass to a later one', async () => {
    const site = await openSite();
    const runtime = await runtimeFor([site], { warm: 1, maxSessions: 4 });
    const url = site.add(`<body><script>
      const mark = location.search.slice(1);
      const opening = indexedDB.open(mark);
      opening.onsuccess = async () => {
        document.cookie = mark + '=1';
        localStorage[mark] = 1;
        const databases = (await indexedDB.databases()).map(({ name }) => name);
        document.body.append(['Holds', document.cookie, ...Object.keys(localStorage), ...databases, 'only'].join(' '));
      };
    </script>`);
    const visit = async (session, mark) => {
      await session.go(`${url}?${mark}`);
      expect((await session.seen({ type: 'wait', text: 'Holds', ms: 60_000 })).text).toContain(
        `Holds ${mark}=1 ${mark} ${mark} only`,
      );
    };
    const sessions = await Promise.all([0, 1, 2, 3].map(() => claim(runtime)));
    expect(() => runtime.reserve()).toThrow(/All 4 computers/);
    for (let round = 0; round < 2; round++)
      await Promise.all(sessions.map((session, index) => visit(session, `m${index}`)));
    await sessions[0].computer.close();
    expect(await sessions[0].computer.ended).toEqual({ reason: 'closed' });
    await expect(sessions[0].driver.observe()).rejects.toMatchObject(refusal('session_ended'));
    await visit(await claim(runtime), 'later');
    await runtime.close();
  });

  it.skipIf(noJail)(
    "gives a jail its own namespaces, no privileges, none of our environment, and Chromium's sandbox",
    async () => {
      const started = watchProcesses();
      const workDir = join(scratchFolder(), 'a-long-private-path'.repeat(8));
      const runtime = await runtimeFor([], { isolation: 'jail', workDir });
      await claim(runtime);
      const browser = started().find(({ command }) => /^\S*(chrom|edge|headless)\S* --headless/.test(command));
      for (const namespace of ['user', 'pid', 'net', 'mnt', 'ipc', 'uts']) {
        expect(readlinkSync(`/proc/${browser.pid}/ns/${namespace}`)).not.toBe(
          readlinkSync(`/proc/self/ns/${namespace}`),
        );
      }
      expect(readFileSync(`/proc/${browser.pid}/status`, 'utf8')).not.toMatch(/^Uid:\s+0\s/m);
      expect(readFileSync(`/proc/${browser.pid}/environ`, 'utf8')).not.toContain('VITEST');
      expect(readFileSync(`/proc/${browser.pid}/mountinfo`, 'utf8')).not.toMatch(/ \/(home|root|etc) /);
      expect(browser.command).not.toContain('--no-sandbox');
      const [processes, scratch] = [started(), scratchOf(workDir)];
      await runtime.close();
      expect([existsSync(scratch), readdirSync(workDir)]).toEqual([false, []]);
      await expect.poll(() => survivorsOf(processes)).toEqual([]);
    },
  );

  it('ends a computer whose browser dies, frees its place, and replaces a dead spare', async () => {
    const started = watchProcesses();
    const runtime = await runtimeFor([], { maxSessions: 1, warm: 1 });
    const killBrowsers = () => {
      const browsers = started().filter(({ command }) => /^\S*(chrom|edge|headless)\S* --headless/.test(command));
      for (const { pid } of browsers) process.kill(pid, 'SIGKILL');
    };
    await runtime.warmed();
    killBrowsers();
    await expect.poll(() => started().filter(({ command }) => command.includes('--headless'))).toEqual([]);
    const session = await claim(runtime);
    const waiting = expect(session.act({ type: 'wait', ms: 60_000 })).rejects.toMatchObject(
      refusal('session_ended', /died/),
    );
    killBrowsers();
    expect((await session.computer.ended).reason).toBe('lost');
    await waiting;
    await expect.poll(() => runtime.hasCapacity()).toBe(true);
    await runtime.close();
  });

  it('ends a computer that passes its memory limit', async () => {
    const session = await claim(await runtimeFor([], { memoryLimitMb: 5 }));
    expect(await session.computer.ended).toMatchObject({
      reason: 'resource_limit',
      message: expect.stringContaining('5 MB'),
    });
  });

  it('passes on the last words of a browser that cannot start', async () => {
    const runtime = await runtimeFor([], { chromiumPath: fakeBrowser('echo "libfoo.so is missing" >&2; exit 1') });
    await expect(claim(runtime)).rejects.toMatchObject(refusal('start_failed', /libfoo.so is missing/));
  });

  it('sweeps what a runtime left when its whole machine stopped', async () => {
    const [workDir, elsewhere] = [scratchFolder(), scratchFolder()];
    const gone = spawn('true');
    await once(gone, 'exit');
    const name = `agent-computer-${gone.pid}-abc123`;
    mkdirSync(join(elsewhere, name));
    writeFileSync(join(workDir, name), join(elsewhere, name));
    await (await runtimeFor([], { workDir })).close();
    expect([readdirSync(workDir), readdirSync(elsewhere)]).toEqual([[], []]);
  });

  describe.each(isolations)('with %s isolation', (isolation) => {
    it('leaves nothing of a browser that never becomes ready, 20 times', async () => {
      const started = watchProcesses();
      const workDir = scratchFolder();
      const runtime = await runtimeFor([], {
        isolation,
        workDir,
        chromiumPath: fakeBrowser('sleep 600 & wait'),
        startTimeoutMs: 200,
        maxSessions: 20,
      });
      const claims = Array.from({ length: 20 }, () =>
        expect(claim(runtime)).rejects.toMatchObject(refusal('start_failed', /not ready/)),
      );
      await Promise.all(claims);
      expect(started().filter(({ command }) => !command.includes('rm -rf'))).toEqual([]);
      expect([readdirSync(scratchOf(workDir)), runtime.hasCapacity()]).toEqual([[], true]);
    });

    it('leaves no process or folder after SIGKILL, even of a browser that is stuck', async () => {
      const workDir = scratchFolder();
      const script = `import { openRuntime } from 'agent-computer/runtime';
        const runtime = await openRuntime(${JSON.stringify({ isolation, workDir, chromiumPath })});
        await runtime.warmed();
        console.log('ready');`;
      const parent = spawn(process.execPath, ['--input-type=module', '-e', script], {
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      onTestFinished(() => void parent.kill('SIGKILL'));
      await once(parent.stdout, 'data');
      const [processes, scratch] = [descendantsOf(parent.pid), scratchOf(workDir)];
      process.kill(
        processes.find(({ command }) => /^\S*(chrom|edge|headless)\S* --headless/.test(command)).pid,
        'SIGSTOP',
      );
      parent.kill('SIGKILL');
      await expect.poll(() => [survivorsOf(processes), existsSync(scratch)]).toEqual([[], false]);
    });
  });

  it('runs the example, with the built package', async () => {
    const { stdout } = await promisify(execFile)(process.execPath, ['examples/runtime.js']);
    expect(stdout).toContain('Welcome, {{MEMBER}}');
  });
});
