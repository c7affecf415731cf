import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { openFolderFiles } from '../src/runtime/index.ts';
import { claimDesktop, contentOf, skipWithoutDesktop } from './support/desktops.ts';
import { openSite, PERSON, refusal, runtimeFor } from './support/pages.ts';
import { descendantsOf, survivorsOf } from './support/pages-processes.ts';
import { scratchFolder } from './support/scratch.ts';

const DAEMON = '(setsid nohup sleep 7777 </dev/null >/dev/null 2>&1 &)';

describe.skipIf(skipWithoutDesktop())('a desktop in a jail', () => {
  let site;
  let closedSite;
  let runtime;
  let desktop;
  let files;
  const names = async () => (await desktop.driver.files()).map(({ name }) => name).sort();

  beforeAll(async () => {
    [site, closedSite] = await Promise.all([openSite(), openSite()]);
    runtime = await runtimeFor([site]);
    files = openFolderFiles(scratchFolder());
    await files.put('earlier ü.txt', Buffer.from('from before\n'));
    desktop = await claimDesktop(runtime, { files, settings: { timeZone: 'Asia/Tokyo' } });
    await desktop.launch('terminal');
  });

  it("starts in a home that holds the session's files, and gives back only plain ones", async () => {
    const outside = join(scratchFolder(), 'outside.txt');
    writeFileSync(outside, "the host's");
    await desktop.driver.writeFile('given.txt', Buffer.from('given\n'));
    expect(await desktop.run('pwd; date +%Z; cat earlier* given.txt')).toBe('/home/agent\nJST\nfrom before\ngiven');
    await desktop.run(
      `ln -s ${outside} link; ln -s /etc/passwd users; mkfifo pipe; mkdir sub; touch .dot sub/a 'b\\c'`,
    );
    await desktop.run('echo changed > given.txt; : > empty');
    expect(await names()).toEqual(['earlier ü.txt', 'empty', 'given.txt', 'sub/a']);
    expect(String(await contentOf(files, 'given.txt'))).toBe('changed\n');
    expect(desktop.events).toContainEqual(expect.objectContaining({ code: 'file_not_saved' }));
    await desktop.driver.writeFile('link', Buffer.from('replaced'));
    expect(readFileSync(outside, 'utf8')).toBe("the host's");
    expect(await desktop.run(`cat link; echo; test -e ${outside} || echo unseen`)).toBe('replaced\nunseen');
  });

  it('lets command-line programs out only through the egress proxy', async () => {
    const [open, closed] = [site.add('Hello'), closedSite.add('No')];
    const status = (words) => `curl -s -o /dev/null -w '%{http_code} ' ${words}`;
    const printed = await desktop.run([open, closed, `--noproxy '*' ${open}`].map(status).join('; '));
    expect(printed).toBe('200 403 000');
    expect([site.requests.length, closedSite.requests.length]).toEqual([1, 0]);
  });

  it('limits processes and disk, and keeps the system read-only', async () => {
    const printed = await desktop.run('ulimit -Hu; df -m --output=size . | tail -1; test -w /usr || echo read-only');
    expect(printed.split(/\s+/)).toEqual(['2560', '1920', 'read-only']);
  });

  it('types long Unicode text exactly, in the terminal and the editor, and keeps the clipboard', async () => {
    const line = 'Ünï 中文 العربية 😀 e\u0301 <"&\\> ';
    await desktop.act({ type: 'type', text: 'clear; cat > typed.txt\n' });
    await desktop.act({ type: 'type', text: `${line}\n`.repeat(20) });
    await desktop.act({ type: 'press', keys: 'Control+D' });
    await desktop.run(':');
    expect(String(await contentOf(files, 'typed.txt'))).toBe(`${line}\n`.repeat(20));

    const long = `\t${line}\n`.repeat(3000);
    expect((await desktop.launch('editor')).title).toContain('Mousepad');
    await desktop.act({ type: 'type', text: 'kept' });
    for (const keys of ['Control+A', 'Control+X']) await desktop.act({ type: 'press', keys });
    await desktop.act({ type: 'type', text: long });
    for (const keys of ['Control+V', 'Control+S']) await desktop.act({ type: 'press', keys });
    await desktop.act({ type: 'wait', text: 'Save As' });
    await desktop.fill('Name:', 'long.txt\n');
    await expect.poll(names).toContain('long.txt');
    expect(String(await contentOf(files, 'long.txt')) === `${long}kept`).toBe(true);
  });

  it('switches and closes windows, and drags a file into a folder', async () => {
    const { tabs } = await desktop.seen({ type: 'tab', op: 'close' });
    expect(tabs).toMatchObject([{ title: 'Terminal' }]);
    await desktop.launch('files');
    const cell = (name) => ({ target: { role: 'cell', name } });
    await desktop.act({ type: 'drag', from: cell('empty'), to: cell('sub') });
    expect((await desktop.seen({ type: 'tab', op: 'switch', id: tabs[0].id })).title).toBe('Terminal');
    await expect.poll(() => desktop.run('echo sub/*')).toBe('sub/a sub/empty');
    await expect(desktop.act({ type: 'tab', op: 'switch', id: 'w99' })).rejects.toMatchObject(refusal('action_failed'));
    await expect(desktop.act({ type: 'click', x: 5000, y: 1 })).rejects.toMatchObject(
      refusal('action_failed', /outside/),
    );
  });

  it('lets a person interrupt the terminal with Control+C, and start a program from the panel', async () => {
    await desktop.act({ type: 'type', text: 'clear; echo "be"gun; sleep 7777\n' });
    await desktop.act({ type: 'wait', text: 'begun' });
    const fence = await desktop.control.takeOver(PERSON);
    const hands = desktop.control.openRawInput(PERSON, fence);
    expect(await hands.copy(false)).toBe('');
    await hands.send({ type: 'text', text: 'touch by-hand\n' });
    for (const type of ['down', 'up']) await hands.send({ type, x: 59, y: 700 });
    for await (const { tabs } of hands.views()) if (tabs.some(({ title }) => title.includes('Mousepad'))) break;
    await desktop.control.handBack(PERSON, fence);
    await expect.poll(names).toContain('by-hand');
  });

  it('ends a desktop that passes its memory limit, and leaves not even a daemon', async () => {
    const before = new Set(descendantsOf(process.pid).map(({ pid }) => pid));
    const small = await claimDesktop(await runtimeFor([], { memoryLimitMb: 300 }));
    await small.launch('terminal');
    await small.run(DAEMON);
    const own = descendantsOf(process.pid).filter(
      ({ pid, command }) => !before.has(pid) && !command.includes('rm -rf'),
    );
    expect(own.map(({ command }) => command)).toContain('sleep 7777');
    const greedy = 'echo last > last.txt; python3 -c "held = b\'x\' * 400_000_000; input()"\n';
    // It may end before the action is answered.
    await small.act({ type: 'type', text: greedy }).catch(() => {});
    expect(await small.computer.ended).toMatchObject({ reason: 'resource_limit' });
    await small.computer.close();
    expect(String(await contentOf(small.files, 'last.txt'))).toBe('last\n');
    await expect.poll(() => survivorsOf(own)).toEqual([]);
  });

  it('leaves no process or folder after SIGKILL', async () => {
    const workDir = scratchFolder();
    const script = `import { openComputer } from 'agent-computer/runtime';
      const { driver } = await openComputer(${JSON.stringify({ tier: 'desktop', workDir, filesDir: scratchFolder() })});
      await driver.act({ type: 'launch', app: 'terminal' });
      await driver.act({ type: 'type', text: ${JSON.stringify(`${DAEMON}; echo "be"gun\n`)} });
      await driver.act({ type: 'wait', text: 'begun' });
      console.log('ready');`;
    const parent = spawn(process.execPath, ['--input-type=module', '-e', script], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void parent.kill('SIGKILL'));
    await once(parent.stdout, 'data');
    await expect.poll(() => descendantsOf(parent.pid).map(({ command }) => command)).toContain('sleep 7777');
    const processes = descendantsOf(parent.pid);
    const folders = readdirSync(workDir).map((name) => readFileSync(join(workDir, name), 'utf8'));
    parent.kill('SIGKILL');
    await expect.poll(() => [survivorsOf(processes), folders.filter(existsSync)]).toEqual([[], []]);
  });
});
