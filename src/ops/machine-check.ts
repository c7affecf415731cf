import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { ignoreError } from '../base/ignored-errors.ts';
import { findAnvil } from '../commerce/local/anvil.ts';
import { findMissingPrograms } from '../runtime/desktop/desktop-check.ts';
import {
  findCertutil,
  findFfmpeg,
  findPrograms,
  findWindowedPrograms,
  probeJail,
} from '../runtime/sandbox/programs.ts';
import type { Settings } from '../server/config/settings.ts';

export { fetchKernel } from '../runtime/desktop/vm/kernel.ts';

export type Need =
  'browser' | 'chromium' | 'xvfb' | 'bubblewrap' | 'socat' | 'fonts' | 'ffmpeg' | 'certutil' | { debian: string };

export interface Finding {
  name: string;
  /** With `limited` the server starts, but lacks a feature. */
  state: 'ok' | 'limited' | 'missing';
  note: string;
  /** Installing these would mend it. */
  needs: Need[];
  /** The VM's kernel is missing from this folder. */
  kernelDir?: string;
}

/** Finds out which of the programs that a server runs are on this machine. */
export async function checkMachine(settings: Settings): Promise<Finding[]> {
  const programs = findPrograms({ chromiumPath: settings.chromium });
  const isLinux = process.platform === 'linux';
  const noJail = await probeJail(programs);
  const jailNeeds = (['bubblewrap', 'socat'] as const).filter((name) => isLinux && !programs[name]);
  const hasFonts = !isLinux || existsSync('/usr/share/fonts');
  const anvil = findAnvil();
  return [
    checkBrowser(programs.chromium, settings),
    noJail ? limited('jail', `${noJail}, so browsers run with no jail`, jailNeeds) : ok('jail', 'bubblewrap and socat'),
    hasFonts ? ok('fonts', 'installed') : limited('fonts', 'none are installed, so pages show no text', ['fonts']),
    await checkFfmpeg(settings.ffmpeg),
    checkWindowed(settings, noJail),
    ...(isLinux ? [checkCertutil()] : []),
    ...checkDesktop(settings, noJail),
    anvil
      ? ok('test chain', anvil)
      : limited('test chain', 'anvil is an optional package: reinstall with them, or use --price 0', []),
  ];
}

function checkBrowser(path: string | null, { chromium: chosen }: Settings): Finding {
  if (path) return ok('browser', path);
  const note = chosen ? `--chromium names no program: ${chosen}` : 'no Chromium, Chrome or Edge was found';
  return { name: 'browser', state: 'missing', note, needs: chosen ? [] : ['browser'] };
}

function checkWindowed({ chromium: chosen }: Settings, noJail: string | null): Finding {
  const lacking = (why: string, needs: Need[]): Finding =>
    limited('windowed', `${why}, so browsers are only headless`, needs);
  if (noJail) return lacking('a display needs a jail', []);
  const { chromium, xvfb, lack } = findWindowedPrograms(chosen);
  if (!lack) return ok('windowed', `${chromium} on ${xvfb}`);
  return lacking(lack, [...(chromium ? [] : ['chromium' as const]), ...(xvfb ? [] : ['xvfb' as const])]);
}

function checkCertutil(): Finding {
  const path = findCertutil();
  return path
    ? ok('trust-ca', path)
    : limited('trust-ca', 'certutil is not installed, so --trust-ca is refused', ['certutil']);
}

function checkDesktop({ desktop: kind, vmDir }: Settings, noJail: string | null): Finding[] {
  if (kind !== 'jail' && kind !== 'vm') return [];
  const lack = findMissingPrograms({ kind, vmDir }, noJail);
  if (!lack) return [ok('desktop', `in a ${kind}`)];
  // Only Debian's names and paths are known.
  const needs = existsSync('/etc/debian_version') ? lack.packages.map((debian) => ({ debian })) : [];
  return [{ ...limited('desktop', `${lack.why}, so only browsers are offered`, needs), kernelDir: lack.kernelDir }];
}

async function checkFfmpeg(chosen: string | undefined): Promise<Finding> {
  const lacking = (why: string, needs: Need[] = []): Finding =>
    limited('video', `${why}, so there is no video or recording, only the stream's frames`, needs);
  const path = findFfmpeg(chosen);
  if (!path) return chosen ? lacking(`--ffmpeg is ${chosen}`) : lacking('ffmpeg is not installed', ['ffmpeg']);
  const asking = promisify(execFile)(path, ['-hide_banner', '-h', 'full'], { timeout: 20_000, maxBuffer: 2 ** 24 });
  const { stdout = '' } = (await asking.catch(ignoreError('asking ffmpeg for its options'))) ?? {};
  const isFit = stdout.includes('libvpx-vp8') && stdout.includes('-fps_mode');
  return isFit ? ok('video', path) : lacking(`${path} is not ffmpeg 5.1 or newer with libvpx`);
}

const ok = (name: string, note: string): Finding => ({ name, state: 'ok', note, needs: [] });
const limited = (name: string, note: string, needs: Need[]): Finding => ({ name, state: 'limited', note, needs });
