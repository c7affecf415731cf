import { execFile } from 'node:child_process';
import { accessSync, closeSync, constants, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../base/errors.ts';
import { jailArguments } from './jail/jail-arguments.ts';
import { unprivilegedUser } from './jail/unprivileged-user.ts';

export interface Programs {
  chromium: string | null;
  bubblewrap: string | null;
  socat: string | null;
}

/** The headless shell comes first, because it needs half the memory. */
const BROWSER_NAMES = [
  'chromium-headless-shell',
  'chrome-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome-stable',
  'google-chrome',
  'microsoft-edge-stable',
  'microsoft-edge',
];
const LINUX_BROWSERS = [
  '/usr/lib/chromium/chromium-headless-shell',
  '/usr/lib64/chromium-browser/headless_shell',
  '/usr/lib/chromium/chromium',
  '/opt/google/chrome/chrome',
  '/opt/microsoft/msedge/msedge',
];
const MAC_BROWSERS = ['Google Chrome', 'Chromium', 'Microsoft Edge'];
const PROBE_TIMEOUT_MS = 20_000;

export function findPrograms({ chromiumPath }: { chromiumPath?: string | undefined } = {}): Programs {
  return { chromium: findChromium(chromiumPath), bubblewrap: findOnPath('bwrap'), socat: findOnPath('socat') };
}

/** Finds what a windowed browser needs. The headless shell has no windows, so it does not count even if it was chosen. */
export function findWindowedPrograms(chromiumPath?: string) {
  const candidates = [...(chromiumPath ? [findChromium(chromiumPath)] : []), ...listBrowsers()];
  const chromium = candidates.find((path) => path && !/headless/.test(basename(path)) && !isSnap(path)) ?? null;
  const xvfb = findOnPath('Xvfb');
  const missing = [...(chromium ? [] : ['full Chromium']), ...(xvfb ? [] : ['Xvfb'])];
  return { chromium, xvfb, lack: missing.length > 0 ? `it lacks ${missing.join(' and ')}` : null };
}

export function findCertutil(): string | null {
  return findOnPath('certutil');
}

/** Returns null if ffmpeg is not found, or if `chosen` is `off`. */
export function findFfmpeg(chosen = 'ffmpeg'): string | null {
  return chosen === 'off' ? null : findOnPath(chosen);
}

/**
 * Builds the commands that start ffmpeg at a lower priority than browsers. `confined` runs in a jail, to decode what a
 * computer sent. A build from outside /usr may need libraries from anywhere, so it gets no jail.
 */
export function ffmpegCommands(ffmpeg: string, canJail: boolean) {
  const [nice, bubblewrap] = [findOnPath('nice'), findOnPath('bwrap')];
  const lowly = nice ? [nice, '-n', '5'] : [];
  const plain = { words: [...lowly, ffmpeg] };
  if (!canJail || !bubblewrap || !ffmpeg.startsWith('/usr/')) return { plain, confined: plain };
  const words = [...lowly, bubblewrap, ...jailArguments({ programs: [ffmpeg], binds: [] }), ffmpeg];
  return { plain, confined: { words, user: unprivilegedUser() } };
}

/** Resolves with why this machine cannot make a jail, or with null if it can. */
export async function probeJail({ chromium, bubblewrap, socat }: Programs): Promise<string | null> {
  if (process.platform !== 'linux') return 'jails need Linux';
  if (!bubblewrap) return 'bubblewrap is not installed';
  if (!socat) return 'socat is not installed';
  if (chromium && isSnap(chromium)) return 'this Chromium is a snap, which cannot start inside a jail';
  const programs = [socat, ...(chromium ? [chromium] : [])];
  // Chromium's own sandbox needs a user namespace inside the jail's.
  const nested = [bubblewrap, '--unshare-user', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'];
  const command = [...jailArguments({ programs: [...programs, bubblewrap], binds: [] }), ...nested];
  try {
    await promisify(execFile)(bubblewrap, command, {
      ...unprivilegedUser(),
      cwd: '/',
      env: {},
      timeout: PROBE_TIMEOUT_MS,
    });
    return null;
  } catch (error) {
    const [reason] = ((error as { stderr?: string }).stderr?.trim() || messageOf(error)).split('\n');
    return `bubblewrap cannot make a jail here (${reason})`;
  }
}

function findChromium(chosen: string | undefined): string | null {
  if (chosen) {
    const path = findOnPath(chosen);
    return path && findRealBinary(path);
  }
  const browsers = listBrowsers();
  return browsers.find((path) => !isSnap(path)) ?? browsers[0] ?? null;
}

function listBrowsers(): string[] {
  const applications = ['/Applications', join(homedir(), 'Applications')];
  const onMac = applications.flatMap((folder) =>
    MAC_BROWSERS.map((name) => `${folder}/${name}.app/Contents/MacOS/${name}`),
  );
  const found = [...BROWSER_NAMES.map(findOnPath), ...[...LINUX_BROWSERS, ...onMac].map(resolveExecutable)];
  return found.filter((path) => path !== null).map(findRealBinary);
}

/** Finds the real binary, because distributions start the browser through a script that adds flags of its own. */
function findRealBinary(path: string): string {
  if (!readStart(path).startsWith('#!')) return path;
  const name = basename(path);
  const binaries = [`/usr/lib/chromium/${name}`, `/usr/lib64/chromium-browser/${name.replace(/\.sh$/, '')}`];
  const candidates = path.startsWith('/usr/') ? binaries : [];
  if (/^(google-chrome|microsoft-edge)/.test(name)) candidates.push(join(path, '../chrome'), join(path, '../msedge'));
  return candidates.map(resolveExecutable).find((binary) => binary !== null) ?? path;
}

function isSnap(path: string): boolean {
  return path.startsWith('/snap/') || /^#!.*\/snap\/bin\//s.test(readStart(path));
}

function readStart(path: string): string {
  try {
    const file = openSync(path, 'r');
    const bytes = Buffer.alloc(4096);
    const length = readSync(file, bytes);
    closeSync(file);
    return bytes.toString('latin1', 0, length);
  } catch {
    return '';
  }
}

function findOnPath(name: string): string | null {
  if (name.includes('/')) return resolveExecutable(name);
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolveExecutable(join(folder, name))).find((path) => path !== null) ?? null;
}

function resolveExecutable(path: string): string | null {
  try {
    accessSync(path, constants.X_OK);
    const real = realpathSync(path);
    // Every snap is a link to one launcher, which picks the program by the link's name.
    if (basename(real) === 'snap') return path;
    return statSync(real).isFile() ? real : null;
  } catch {
    return null;
  }
}
