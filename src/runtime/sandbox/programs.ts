import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../base/errors.ts';
import { findBubblewrap, inspectBubblewrap } from './jail/bubblewrap.ts';
import { jailCommand } from './jail/jail-arguments.ts';
import { explainRefusedJail, type JailObstacle } from './jail/jail-obstacle.ts';
import { unprivilegedUser } from './jail/unprivileged-user.ts';
import { findChromium, isOnlyForRoot, listBrowsers } from './machine/browsers.ts';
import { findOnPath } from './machine/executables.ts';
import { readSystem, type System } from './machine/system.ts';

export interface Programs {
  chromium: string | null;
  bubblewrap: string | null;
  socat: string | null;
}

const PROBE_TIMEOUT_MS = 20_000;

export function findPrograms({ chromiumPath }: { chromiumPath?: string | undefined } = {}): Programs {
  return { chromium: findChromium(chromiumPath), bubblewrap: findBubblewrap(), socat: findOnPath('socat') };
}

/** Finds what a windowed browser needs. The headless shell has no windows, so it does not count even if it was chosen. */
export function findWindowedPrograms(chromiumPath?: string) {
  const candidates = [...(chromiumPath ? [findChromium(chromiumPath)] : []), ...listBrowsers()];
  const chromium = candidates.find((path) => path && !/headless/.test(basename(path))) ?? null;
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

/** A jail is a session of its own. Linux may share the processor by session, and then `nice` counts only within one. */
const LOWER_GROUP = ['/bin/sh', '-c', 'echo 5 2>/dev/null >/proc/self/autogroup; exec "$@"', 'sh'];

/**
 * Builds the commands that start ffmpeg at a lower priority than browsers. `confined` runs in a jail, to decode what a
 * computer sent. A build from outside /usr may need libraries from anywhere, so it gets no jail.
 */
export function ffmpegCommands(ffmpeg: string, canJail: boolean) {
  const [nice, bubblewrap] = [findOnPath('nice'), findBubblewrap()];
  const lowly = nice ? [nice, '-n', '5'] : [];
  const plain = { words: [...lowly, ffmpeg] };
  if (!canJail || !bubblewrap || !ffmpeg.startsWith('/usr/')) return { plain, confined: plain };
  const words = [
    ...lowly,
    ...jailCommand(inspectBubblewrap(bubblewrap), { programs: [ffmpeg], binds: [] }),
    ...LOWER_GROUP,
    ffmpeg,
  ];
  return { plain, confined: { words, user: unprivilegedUser() } };
}

/** Resolves with why this machine cannot make a jail, or with null if it can. */
export async function probeJail(programs: Programs): Promise<string | null> {
  return (await findJailObstacle(programs, readSystem()))?.why ?? null;
}

export async function findJailObstacle(
  { chromium, bubblewrap, socat }: Programs,
  system: System,
): Promise<JailObstacle | undefined> {
  if (system.platform !== 'linux') return { why: 'jails need Linux' };
  if (!bubblewrap) return { why: 'bubblewrap is not installed', fix: 'packages' };
  if (!socat) return { why: 'socat is not installed', fix: 'packages' };
  if (chromium && isOnlyForRoot(chromium)) {
    return { why: `only root may run ${chromium}, and a jail does not run as root`, fix: 'browser' };
  }
  const programs = [socat, bubblewrap, ...(chromium ? [chromium] : [])];
  const [, ...jail] = jailCommand(inspectBubblewrap(bubblewrap), { programs, binds: [] });
  // Chromium's own sandbox needs a user namespace inside the jail's.
  const nested = [bubblewrap, '--unshare-user', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'];
  try {
    const options = { ...unprivilegedUser(), cwd: '/', env: {}, timeout: PROBE_TIMEOUT_MS };
    await promisify(execFile)(bubblewrap, [...jail, ...nested], options);
    return undefined;
  } catch (error) {
    const [complaint = ''] = ((error as { stderr?: string }).stderr?.trim() || messageOf(error)).split('\n');
    return explainRefusedJail(complaint, system);
  }
}
