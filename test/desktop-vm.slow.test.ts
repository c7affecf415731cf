import { describe, expect, it } from 'vitest';
import { openFolderFiles } from '../src/runtime/index.ts';
import { claimDesktop, contentOf, skipWithoutDesktop } from './support/desktops.ts';
import { openSite, runtimeFor } from './support/pages.ts';
import { descendantsOf, survivorsOf } from './support/pages-processes.ts';
import { scratchFolder } from './support/scratch.ts';

describe.skipIf(skipWithoutDesktop('vm'))('a desktop in a VM', () => {
  it('boots under TCG with no network device, fetches and totals a file, and leaves nothing', async () => {
    const [site, closedSite] = await Promise.all([openSite(), openSite()]);
    const prices = site.add((_request, response) => response.end('mug,14.50\ntea,9.25\n'));
    const files = openFolderFiles(scratchFolder());
    await files.put('extra.csv', Buffer.from('jar,1.00\n'));
    const runtime = await runtimeFor([site], { desktop: { kind: 'vm', vmAccelerator: 'tcg' } });
    const desktop = await claimDesktop(runtime, { files });
    expect(desktop.computer.isolation).toBe('vm');

    await desktop.launch('terminal');
    const facts = await desktop.run('uname -r; ls /sys/class/net; id -u; test -w /usr || echo read-only');
    expect(facts.split('\n')).toEqual([expect.stringMatching(/-cloud-amd64$/), 'lo', '1000', 'read-only']);
    expect(
      await desktop.run(`curl -so prices.csv ${prices}; curl -so /dev/null -w '%{http_code}' ${closedSite.add('No')}`),
    ).toBe('403');
    await desktop.run(`awk -F, '{ sum += $2 } END { print "合计", sum }' *.csv > total.txt`);
    await desktop.driver.files();
    expect(String(await contentOf(files, 'total.txt'))).toBe('合计 24.75\n');
    expect(await desktop.driver.screenshot()).toMatchObject({ width: 1280, height: 720 });

    const processes = descendantsOf(process.pid);
    expect(processes.some(({ command }) => command.startsWith('/usr/bin/qemu-system'))).toBe(true);
    await runtime.close();
    await expect.poll(() => survivorsOf(processes)).toEqual([]);
  });
});
