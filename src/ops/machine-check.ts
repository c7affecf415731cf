import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { findAnvil } from '../commerce/local/anvil.ts';
import { findMissingPrograms } from '../runtime/desktop/desktop-check.ts';
import { findFfmpeg, findPrograms, probeJail } from '../runtime/sandbox/programs.ts';

export { fetchKernel } from '../runtime/desktop/vm/kernel.ts';

export type Need = 'browser' | 'bubblewrap' | 'socat' | 'fonts' | 'ffmpeg' | { debian: string };

export interface Finding {
  name: string;
  /** `limited` works, with less. */
  state: 'ok' | 'limited' | 'missing';
  note: string;
  /** What installing would mend it. */
  needs: Need[];
  /** Where the VM's kernel is missing from. */
  kernelDir?: string;
}

export interface Choices {
  chromium?: string | undefined;
  ffmpeg?: string | undefined;
  desktop?: string | undefined;
  vmDir?: string | undefined;
}

/** What this machine has of the programs that a server runs. */
export async function checkMachine(choices: Choices = {}): Promise<Finding[]> {
  const { chromium: chromiumPath, ffmpeg: ffmpegPath } = choices;
  const programs = findPrograms({ chromiumPath });
  const isLinux = process.platform === 'linux';
  const noJail = await probeJail(programs);
  const jailNeeds = (['bubblewrap', 'socat'] as const).filter((name) => isLinux && !programs[name]);
  const hasFonts = !isLinux || existsSync('/usr/share/fonts');
  const anvil = findAnvil();
  return [
    programs.chromium
      ? ok('browser', programs.chromium)
      : {
          name: 'browser',
          state: 'missing',
          note: chromiumPath ? `--chromium names no program: ${chromiumPath}` : 'no Chromium, Chrome or Edge was found',
          needs: chromiumPath ? [] : ['browser'],
        },
    noJail ? limited('jail', `${noJail}, so browsers run with no jail`, jailNeeds) : ok('jail', 'bubblewrap and socat'),
    hasFonts ? ok('fonts', 'installed') : limited('fonts', 'none are installed, so pages show no text', ['fonts']),
    await checkFfmpeg(ffmpegPath),
    ...checkDesktop(choices, noJail),
    anvil
      ? ok('test chain', anvil)
      : limited('test chain', 'anvil is an optional package: reinstall with them, or use --price 0', []),
  ];
}

function checkDesktop({ desktop: kind = 'jail', vmDir }: Choices, noJail: string | null): Finding[] {
  if (kind !== 'jail' && kind !== 'vm') return [];
  const lack = findMissingPrograms({ kind, vmDir }, noJail);
  if (!lack) return [ok('desktop', `in a ${kind}`)];
  // Only Debian's names and paths are known.
  const needs = existsSync('/etc/debian_version') ? lack.packages.map((debian) => ({ debian })) : [];
  const finding = limited('desktop', `${lack.why}, so only browsers are offered`, needs);
  return [{ ...finding, ...(lack.kernelDir && { kernelDir: lack.kernelDir }) }];
}

async function checkFfmpeg(chosen: string | undefined): Promise<Finding> {
  const lacking = (why: string, needs: Need[] = []): Finding =>
    limited('video', `${why}, so there is no video or recording, only the stream's frames`, needs);
  const path = findFfmpeg(chosen);
  if (!path) return chosen ? lacking(`--ffmpeg is ${chosen}`) : lacking('ffmpeg is not installed', ['ffmpeg']);
  const asking = promisify(execFile)(path, ['-hide_banner', '-h', 'full'], { timeout: 20_000, maxBuffer: 2 ** 24 });
  const { stdout } = await asking.catch(() => ({ stdout: '' }));
  const isFit = stdout.includes('libvpx-vp8') && stdout.includes('-fps_mode');
  return isFit ? ok('video', path) : lacking(`${path} is not ffmpeg 5.1 or newer with libvpx`);
}

const ok = (name: string, note: string): Finding => ({ name, state: 'ok', note, needs: [] });
const limited = (name: string, note: string, needs: Need[]): Finding => ({ name, state: 'limited', note, needs });
