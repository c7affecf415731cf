import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { ignoreError } from '../../base/ignored-errors.ts';
import { findAnvil } from '../../commerce/local/anvil.ts';
import { FIT_FFMPEG, inspectFfmpeg } from '../../media/ffmpeg.ts';
import { findMissingPrograms } from '../../runtime/desktop/desktop-check.ts';
import { inspectBubblewrap } from '../../runtime/sandbox/jail/bubblewrap.ts';
import type { JailObstacle } from '../../runtime/sandbox/jail/jail-obstacle.ts';
import { explainNoBrowser } from '../../runtime/sandbox/machine/browsers.ts';
import { readSystem, type System } from '../../runtime/sandbox/machine/system.ts';
import {
  findCertutil,
  findFfmpeg,
  findJailObstacle,
  findPrograms,
  findWindowedPrograms,
  type Programs,
} from '../../runtime/sandbox/programs.ts';
import type { Settings } from '../../server/config/settings.ts';
import { isOwnBubblewrapStale } from './apparmor.ts';
import type { Need } from './repairs.ts';

export { fetchKernel } from '../../runtime/desktop/vm/kernel.ts';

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
export async function checkMachine(settings: Settings, system = readSystem()): Promise<Finding[]> {
  const programs = findPrograms({ chromiumPath: settings.chromium });
  const isLinux = system.platform === 'linux';
  const obstacle = await findJailObstacle(programs, system);
  const noJail = obstacle?.why ?? null;
  const hasFonts = !isLinux || existsSync('/usr/share/fonts');
  const anvil = findAnvil();
  return [
    await checkBrowser(programs.chromium, settings),
    obstacle ? describeNoJail(obstacle, programs, settings, system) : describeJail(programs),
    hasFonts ? ok('fonts', 'installed') : limited('fonts', 'none are installed, so pages show no text', ['fonts']),
    await checkFfmpeg(settings.ffmpeg),
    checkWindowed(settings, noJail, system),
    ...(isLinux ? [checkCertutil()] : []),
    ...checkDesktop(settings, noJail, system),
    anvil
      ? ok('test chain', anvil)
      : limited('test chain', 'anvil is an optional package: reinstall with them, or use --price 0', []),
  ];
}

async function checkBrowser(path: string | null, { chromium: chosen }: Settings): Promise<Finding> {
  const missing = (note: string, needs: Need[]): Finding => ({ name: 'browser', state: 'missing', note, needs });
  if (!path) return missing(explainNoBrowser(chosen), chosen ? [] : ['browser']);
  const libraries = await listMissingLibraries(path);
  if (libraries.length === 0) return ok('browser', path);
  return missing(`${path} cannot start without ${libraries.join(', ')}`, ['browser-libraries']);
}

/** A browser that was downloaded, and not installed as a package, came without its libraries. */
async function listMissingLibraries(program: string): Promise<string[]> {
  const asking = promisify(execFile)('ldd', [program], { timeout: 20_000 });
  const { stdout = '' } = (await asking.catch(ignoreError("listing a program's libraries"))) ?? {};
  return [...new Set(stdout.match(/\S+(?= => not found)/g))];
}

function describeJail({ bubblewrap }: Programs): Finding {
  if (isOwnBubblewrapStale()) {
    return { ...ok('jail', "our copy of bubblewrap is older than the system's"), needs: ['apparmor'] };
  }
  const isOld = bubblewrap && !inspectBubblewrap(bubblewrap).canSizeMounts;
  return ok('jail', `bubblewrap and socat${isOld ? '; before 0.7, only the checks each 2 s bound its files' : ''}`);
}

function describeNoJail({ why, fix }: JailObstacle, programs: Programs, settings: Settings, system: System): Finding {
  const lacking = (needs: Need[]): Finding => limited('jail', `${why}, so browsers run with no jail`, needs);
  if (fix !== 'packages') return lacking(!fix || (fix === 'browser' && settings.chromium) ? [] : [fix]);
  const packages = (['bubblewrap', 'socat'] as const).filter((name) => !programs[name]);
  // The profile is named now, so that one round of advice is enough.
  return lacking(system.hasAppArmorRestriction && !system.isContainer ? [...packages, 'apparmor'] : packages);
}

function checkWindowed({ chromium: chosen }: Settings, noJail: string | null, { family }: System): Finding {
  const lacking = (why: string, needs: Need[]): Finding =>
    limited('windowed', `${why}, so browsers are only headless`, needs);
  if (noJail) return lacking('a display needs a jail', []);
  const { chromium, xvfb, lack } = findWindowedPrograms(chosen);
  if (!lack) return ok('windowed', `${chromium} on ${xvfb}`);
  if (!chromium && family === 'ubuntu') return lacking(`${lack} (Ubuntu's is a snap: install Google Chrome)`, []);
  return lacking(lack, [...(chromium ? [] : ['chromium' as const]), ...(xvfb ? [] : ['xvfb' as const])]);
}

function checkCertutil(): Finding {
  const path = findCertutil();
  return path
    ? ok('trust-ca', path)
    : limited('trust-ca', 'certutil is not installed, so --trust-ca is refused', ['certutil']);
}

function checkDesktop({ desktop: kind, vmDir }: Settings, noJail: string | null, { family }: System): Finding[] {
  if (kind !== 'jail' && kind !== 'vm') return [];
  const lack = findMissingPrograms({ kind, vmDir }, noJail);
  if (!lack) return [ok('desktop', `in a ${kind}`)];
  // Only Debian's names and paths are known, and Ubuntu has no such Chromium.
  if (family !== 'debian')
    return [limited('desktop', 'its programs can be installed only on Debian, so only browsers are offered', [])];
  const needs = lack.packages.map((debian) => ({ debian }));
  return [{ ...limited('desktop', `${lack.why}, so only browsers are offered`, needs), kernelDir: lack.kernelDir }];
}

async function checkFfmpeg(chosen: string | undefined): Promise<Finding> {
  const lacking = (why: string, needs: Need[] = []): Finding =>
    limited('video', `${why}, so there is no video or recording, only the stream's frames`, needs);
  const path = findFfmpeg(chosen);
  if (!path) return chosen ? lacking(`--ffmpeg is ${chosen}`) : lacking('ffmpeg is not installed', ['ffmpeg']);
  return (await inspectFfmpeg(path))?.isFit ? ok('video', path) : lacking(`${path} is not ${FIT_FFMPEG}`);
}

const ok = (name: string, note: string): Finding => ({ name, state: 'ok', note, needs: [] });
const limited = (name: string, note: string, needs: Need[]): Finding => ({ name, state: 'limited', note, needs });
