import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline/promises';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Need } from '../ops/machine-check.ts';
import { say } from './terminal.ts';

type Wanted = Need | 'postgres';
type Installer = 'apt-get' | 'dnf' | 'pacman' | 'brew';

const PACKAGES: Record<Installer, Record<string, string>> = {
  'apt-get': {
    browser: 'chromium-headless-shell',
    certutil: 'libnss3-tools',
    fonts: 'fonts-liberation fonts-noto-color-emoji',
    postgres: 'postgresql',
  },
  dnf: {
    browser: 'chromium-headless',
    certutil: 'nss-tools',
    fonts: 'liberation-fonts',
    ffmpeg: 'ffmpeg-free',
    postgres: 'postgresql-server',
    xvfb: 'xorg-x11-server-Xvfb',
  },
  pacman: {
    browser: 'chromium',
    certutil: 'nss',
    fonts: 'ttf-liberation',
    postgres: 'postgresql',
    xvfb: 'xorg-server-xvfb',
  },
  brew: { browser: 'google-chrome', postgres: 'postgresql@17' },
};

const INSTALL: Record<Installer, string> = {
  'apt-get': 'sudo apt-get update && sudo apt-get install -y --no-install-recommends',
  dnf: 'sudo dnf install -y',
  pacman: 'sudo pacman -S --needed',
  brew: 'brew install',
};

const has = (program: string): boolean => !spawnSync(program, ['--version'], { stdio: 'ignore' }).error;

function findInstaller(): Installer | undefined {
  return process.platform === 'darwin' ? 'brew' : (['apt-get', 'dnf', 'pacman'] as const).find(has);
}

function packagesFor(installer: Installer, wanted: Wanted[]): string[] {
  const names = wanted.flatMap((name) =>
    typeof name === 'string' ? (PACKAGES[installer][name] ?? name).split(' ') : name.debian,
  );
  return [...new Set(names)];
}

/** Gives the command that installs these on this machine. */
export function installAdvice(wanted: Wanted[]): string {
  const installer = findInstaller();
  const names = wanted.map((name) => (typeof name === 'string' ? name : name.debian));
  if (!installer) return `Install these with your package manager: ${names.join(', ')}.`;
  const command = `${INSTALL[installer]} ${packagesFor(installer, wanted).join(' ')}`;
  return `To install what is missing, run:\n\n  ${process.getuid?.() === 0 ? command.replaceAll('sudo ', '') : command}\n`;
}

/** Installs with apt: directly as root, and through sudo once the user agrees. Says whether it tried. */
export async function installPackages(wanted: Wanted[]): Promise<boolean> {
  if (findInstaller() !== 'apt-get') return false;
  const names = packagesFor('apt-get', wanted);
  const isRoot = process.getuid?.() === 0;
  if (!isRoot && !(has('sudo') && (await confirm(`Install ${names.join(', ')} with sudo apt-get?`)))) return false;

  const apt = (...args: string[]): void => {
    const command = ['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', '-o', 'DPkg::Lock::Timeout=120'];
    const [program = '', ...rest] = [...(isRoot ? [] : ['sudo']), ...command, ...args];
    // Its output goes to stderr, which leaves stdout to `--json`.
    spawnSync(program, rest, { stdio: ['inherit', 2, 2] });
  };
  say(`Installing ${names.join(', ')}.`);
  apt('update');
  // Ubuntu has no Chromium package, only a snap, and one unknown name would fail the whole command.
  const isKnown = (name: string): boolean =>
    String(spawnSync('apt-cache', ['show', name], { stdio: ['ignore', 'pipe', 'ignore'] }).stdout).includes('Package:');
  const known = names.filter(isKnown);
  if (known.length > 0) apt('install', '-y', '--no-install-recommends', ...known);
  if (wanted.includes('browser') && !known.includes('chromium-headless-shell')) {
    say('This system has no Chromium package. Install Google Chrome or Microsoft Edge from its maker.');
  }
  return true;
}

async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [Y/n] `).catch(ignoreError('asking at the terminal'));
  terminal.close();
  return answer !== undefined && /^(y(es)?)?$/i.test(answer.trim());
}
