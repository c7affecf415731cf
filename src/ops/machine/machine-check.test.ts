import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { adviseRepairs } from '../../cli/repairing.ts';
import { parseTop } from '../../runtime/sandbox/limits/mac-processes.ts';
import { explainNoBrowser, findChromium, listBrowsers } from '../../runtime/sandbox/machine/browsers.ts';
import { listProgramFolders } from '../../runtime/sandbox/machine/executables.ts';
import { listFetchedBrowsers } from '../../runtime/sandbox/machine/fetched-browsers.ts';
import { parseSettings } from '../../server/config/settings.ts';
import { APPARMOR_COMMANDS } from './apparmor.ts';
import { checkMachine } from './machine-check.ts';
import { planChrome, planRepairs, readSystem } from './repairs.ts';

afterEach(() => vi.unstubAllEnvs());

/** A folder that any user may enter, whose files are all programs. */
function folderOf(files) {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o755 });
  }
  return folder;
}

const ubuntu = (version) => ({
  'etc/os-release': `NAME="Ubuntu"\nVERSION_ID="${version}"\nID=ubuntu\nID_LIKE=debian\n`,
});
const RESTRICTED = { 'proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1\n' };
const SYSTEMS = {
  'Debian 12': ['apt-get', { 'etc/os-release': 'ID=debian\n' }],
  'Ubuntu 22.04': ['apt-get', ubuntu('22.04')],
  'Ubuntu 24.04': ['apt-get', { ...ubuntu('24.04'), ...RESTRICTED }],
  'Ubuntu 26.04': ['apt-get', { ...ubuntu('26.04'), ...RESTRICTED }],
  Mint: ['apt-get', { 'etc/os-release': 'ID=linuxmint\nID_LIKE="ubuntu debian"\n' }],
  'WSL 2': ['apt-get', { ...ubuntu('24.04'), 'proc/sys/kernel/osrelease': '6.6.87.2-microsoft-standard-WSL2\n' }],
  'WSL 1': ['apt-get', { ...ubuntu('24.04'), 'proc/sys/kernel/osrelease': '4.4.0-19041-Microsoft\n' }],
  'Docker on Ubuntu': ['apt-get', { 'etc/os-release': 'ID=debian\n', '.dockerenv': '', ...RESTRICTED }],
  Fedora: ['dnf', { 'etc/os-release': 'NAME="Fedora Linux"\nID=fedora\n' }],
  Arch: ['pacman', { 'etc/os-release': 'NAME="Arch Linux"\nID=arch\n' }],
  'hardened Arch': ['pacman', { 'etc/os-release': 'ID=arch\n', 'proc/sys/kernel/unprivileged_userns_clone': '0\n' }],
  macOS: ['brew', {}, { platform: 'darwin', arch: 'arm64' }],
};

/** Puts only that system's installer, and these programs, on the PATH. */
function enter(name, programs = {}) {
  const [installer, files, differences] = SYSTEMS[name];
  const bin = folderOf({ [installer]: '#!/bin/sh\n', ...programs });
  vi.stubEnv('PATH', bin);
  return { ...readSystem(folderOf(files)), platform: 'linux', arch: 'x64', ...differences };
}

const scriptOf = (needs, system) => adviseRepairs(planRepairs(needs, system)).replaceAll('sudo ', '');
const check = async (system, name, options = {}) =>
  (await checkMachine(parseSettings({ ffmpeg: 'off', ...options }), system)).find((finding) => finding.name === name);

describe('a machine with no browser', () => {
  test.each(['Ubuntu 22.04', 'Ubuntu 24.04', 'WSL 2', 'Mint'])('on %s gets a download and its libraries', (name) => {
    const system = enter(name);
    const repairs = planRepairs(['browser', 'socat'], system);
    expect(repairs.map(({ kind }) => kind)).toEqual(['commands', 'download']);
    expect(scriptOf(['browser', 'socat'], system)).toMatch(
      /satisfy .*'libasound2t64 \| libasound2'.* libnss3 .* socat/,
    );
    expect(scriptOf(['browser'], system)).not.toContain('chromium');
    expect(adviseRepairs(repairs, ['node', '/my clone/main.js', '--yes'])).toContain("node '/my clone/main.js' --yes");
  });

  test.each([
    ['Debian 12', /apt-get .* install .* chromium-headless-shell ffmpeg\n/],
    ['Fedora', /dnf install -y chromium-headless ffmpeg-free\n/],
    ['Arch', /pacman -Syu --needed --noconfirm chromium ffmpeg\n/],
  ])('on %s gets the package', (name, command) => {
    expect(scriptOf(['browser', 'ffmpeg'], enter(name))).toMatch(command);
  });

  test('on macOS gets a download, and Homebrew is never run as root', () => {
    expect(planRepairs(['browser', 'ffmpeg'], enter('macOS'))).toMatchObject([
      { commands: [[expect.stringMatching(/brew$/), 'install', 'ffmpeg']], needsRoot: false },
      { kind: 'download' },
    ]);
  });

  test.each([
    ['Ubuntu 24.04', 'x64', /install .* curl .*curl -fLO https:\S+_amd64.deb && apt-get install -y \.\/\S+_amd64.deb/s],
    ['Ubuntu 22.04', 'arm64', /_arm64.deb/],
    ['macOS', 'arm64', /\n {2}\S+brew install --cask google-chrome/],
  ])('on %s and %s gets a command for Google Chrome once the download has failed', (name, arch, command) => {
    const advice = adviseRepairs([planChrome({ ...enter(name), arch })]);
    expect(advice).toMatch(command);
    expect(spawnSync('/bin/sh', ['-n', '-c', advice.split('\n\n')[1]]).status).toBe(0);
  });

  test('is told when there is no build for it', () => {
    expect(scriptOf(['browser'], { ...enter('Ubuntu 22.04'), arch: 'riscv64' })).toContain('--chromium');
  });
});

describe.skipIf(process.platform !== 'linux')('a jail that is refused', () => {
  const refusing = (complaint) => ({
    socat: '#!/bin/sh\n',
    bwrap: `#!/bin/sh\necho 'bwrap: ${complaint}' >&2\nexit 1\n`,
  });
  const LOOPBACK = 'loopback: Failed RTM_NEWADDR: Operation not permitted';
  const NAMESPACE =
    'No permissions to create new namespace, likely because the kernel does not allow non-privileged user namespaces.';

  test.each([
    ['Ubuntu 24.04', LOOPBACK, /AppArmor/, ['apparmor']],
    ['Ubuntu 26.04', 'setting up uid map: Permission denied', /AppArmor/, ['apparmor']],
    ['Ubuntu 26.04', NAMESPACE, /AppArmor/, ['apparmor']],
    ['hardened Arch', NAMESPACE, /user namespaces are off/, ['namespaces']],
    ['WSL 1', 'Creating new namespace failed: Invalid argument', /wsl --set-version/, []],
    ['Docker on Ubuntu', NAMESPACE, /systempaths=unconfined.*apparmor_parser.* on its host/, []],
  ])('on %s with "%s" names the cause', async (name, complaint, note, needs) => {
    const finding = await check(enter(name, refusing(complaint)), 'jail');
    expect(finding).toMatchObject({ state: 'limited', note: expect.stringMatching(note), needs });
  });

  test('on a bare Ubuntu 24.04 gets packages and profile in one script that a shell can read', async () => {
    const system = enter('Ubuntu 24.04');
    const [, script] = scriptOf((await check(system, 'jail')).needs, system).split('\n\n');
    expect(script).toMatch(/bubblewrap socat &&.*install -D.*userns.*apparmor_parser -r/s);
    expect(spawnSync('/bin/sh', ['-n', '-c', script]).status).toBe(0);
    expect(await check(system, 'desktop')).toMatchObject({ state: 'limited', needs: [] });
  });

  test('is mended only after asking, even by root', () => {
    const repairs = planRepairs(['namespaces', 'apparmor'], enter('hardened Arch'));
    expect(repairs).toMatchObject([{ isFarReaching: true }, { isFarReaching: true }]);
    expect(adviseRepairs(repairs)).toContain('kernel.unprivileged_userns_clone=1');
  });

  test("has the same profile for a container's host", () => {
    const shipped = readFileSync('deploy/apparmor-profile', 'utf8').replace(/^#.*/gm, '').replace(/\s+/g, ' ').trim();
    expect(APPARMOR_COMMANDS.join()).toContain(`"${shipped}"`);
    expect(readFileSync('Dockerfile', 'utf8')).toContain(APPARMOR_COMMANDS[0].slice(-2).join(' '));
  });
});

test('a browser that lacks libraries is missing, and says which', async () => {
  const ldd = '#!/bin/sh\nprintf "\\tlibc.so.6 => /lib/libc.so.6 (0x7f)\\n\\tlibnss3.so => not found\\n"\n';
  const system = enter('WSL 2', { ldd, chrome: '' });
  expect(await check(system, 'browser', { chromium: 'chrome' })).toMatchObject({
    state: 'missing',
    note: expect.stringMatching(/without libnss3.so$/),
    needs: ['browser-libraries'],
  });
});

test('the snap is turned down, behind its script or its link', () => {
  const bin = folderOf({ 'chromium-browser': '#!/bin/sh\nexec /snap/bin/chromium "$@"\n', snap: '' });
  mkdirSync(join(bin, 'var/lib/snapd/snap/bin'), { recursive: true });
  const link = join(bin, 'var/lib/snapd/snap/bin/chromium');
  symlinkSync(join(bin, 'snap'), link);
  vi.stubEnv('PATH', `${bin}:${dirname(link)}`);
  expect(listBrowsers().filter((path) => path.startsWith(bin))).toEqual([]);
  for (const chosen of ['chromium-browser', link]) {
    expect(findChromium(chosen)).toBeNull();
    expect(explainNoBrowser(chosen)).toContain('is a snap');
  }
});

test('browsers that Playwright and Puppeteer fetched are found, newest first', () => {
  const paths = [
    '.cache/ms-playwright/chromium_headless_shell-1260/chrome-headless-shell-linux64/chrome-headless-shell',
    '.cache/ms-playwright/chromium-1260/chrome-linux64/chrome',
    '.cache/ms-playwright/chromium_headless_shell-1148/chrome-linux/headless_shell',
    '.cache/ms-playwright/chromium-999/chrome-linux/chrome',
    'Library/Caches/ms-playwright/chromium-1148/chrome-mac/Chromium.app/Contents/MacOS/Chromium',
    '.cache/puppeteer/chrome-headless-shell/linux-140.0.7339.82/chrome-headless-shell-linux64/chrome-headless-shell',
    '.cache/puppeteer/chrome/mac_arm-140.0.7339.82/chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing',
    '.cache/puppeteer/chrome/linux-99.0.1.2/chrome-linux64/chrome',
  ];
  const home = folderOf(
    Object.fromEntries([...paths, '.cache/ms-playwright/firefox-1589/x/chrome'].map((path) => [path, ''])),
  );
  for (const name of ['XDG_CACHE_HOME', 'PLAYWRIGHT_BROWSERS_PATH', 'PUPPETEER_CACHE_DIR']) vi.stubEnv(name, '');
  vi.stubEnv('HOME', home);
  const found = () => listFetchedBrowsers().flatMap((path) => path.split(`${home.split('/').at(-1)}/`)[1] ?? []);
  expect(found()).toEqual(paths);
  vi.stubEnv('HOME', scratchFolder());
  vi.stubEnv('PLAYWRIGHT_BROWSERS_PATH', join(home, 'Library/Caches/ms-playwright'));
  expect(found()).toEqual([paths[4]]);
});

test("macOS looks in Homebrew's folders, and reads footprints from top", () => {
  vi.stubEnv('PATH', '/usr/bin:/bin');
  expect(listProgramFolders('darwin')).toEqual(expect.arrayContaining(['/opt/homebrew/bin', '/usr/local/bin']));
  expect(listProgramFolders('linux')).toEqual(['/usr/bin', '/bin']);
  const top =
    'Processes: 431 total\n2026/03/02 10:00:00\nPhysMem: 15G used\n\nPID    MEM  \n7001   212M+\n702*   8192K\n73     2G-  \n1      512B \n';
  expect(Object.fromEntries(parseTop(top))).toEqual({ 7001: 212 * 1024, 702: 8192, 73: 2 * 1024 ** 2, 1: 0.5 });
});
