import { findOnPath } from '../../runtime/sandbox/machine/executables.ts';
import type { System } from '../../runtime/sandbox/machine/system.ts';

export type Package =
  | 'browser'
  /** What a downloaded browser loads from the system. */
  | 'browser-libraries'
  | 'chromium'
  | 'xvfb'
  | 'bubblewrap'
  | 'socat'
  | 'fonts'
  | 'ffmpeg'
  | 'certutil'
  | 'postgres'
  | { debian: string };

export type Installer = 'apt-get' | 'dnf' | 'pacman' | 'brew';

/** Ubuntu 24.04 and Debian 13 renamed these, and apt is given both names. */
const RENAMED = ['libasound2', 'libatk-bridge2.0-0', 'libatk1.0-0', 'libatspi2.0-0', 'libcups2', 'libglib2.0-0'];
// biome-ignore format: a name to a line would hide the rest of the file
const APT_LIBRARIES = [
  ...RENAMED.map((name) => `${name}t64 | ${name}`),
  'libcairo2', 'libdbus-1-3', 'libdrm2', 'libexpat1', 'libfontconfig1', 'libgbm1', 'libnspr4', 'libnss3', 'libpango-1.0-0',
  'libx11-6', 'libxcb1', 'libxcomposite1', 'libxdamage1', 'libxext6', 'libxfixes3', 'libxkbcommon0', 'libxrandr2',
];

/** A package that is not listed has its own name. With dnf and pacman, the system's Chromium brings the libraries. */
const NAMES: Record<Installer, Record<string, string[]>> = {
  'apt-get': {
    browser: ['chromium-headless-shell'],
    'browser-libraries': APT_LIBRARIES,
    certutil: ['libnss3-tools'],
    fonts: ['fonts-liberation', 'fonts-noto-color-emoji'],
    postgres: ['postgresql'],
  },
  dnf: {
    browser: ['chromium-headless'],
    'browser-libraries': ['chromium-headless'],
    certutil: ['nss-tools'],
    fonts: ['liberation-fonts'],
    ffmpeg: ['ffmpeg-free'],
    postgres: ['postgresql-server'],
    xvfb: ['xorg-x11-server-Xvfb'],
  },
  pacman: {
    browser: ['chromium'],
    'browser-libraries': ['chromium'],
    certutil: ['nss'],
    fonts: ['ttf-liberation'],
    postgres: ['postgresql'],
    xvfb: ['xorg-server-xvfb'],
  },
  brew: { postgres: ['postgresql@17'] },
};

export function findInstaller({ platform, family }: System): Installer | undefined {
  // A system may have another's installer too, as a tool for building packages.
  const onLinux: Installer[] = family === 'other' ? ['dnf', 'pacman', 'apt-get'] : ['apt-get', 'dnf', 'pacman'];
  return (platform === 'darwin' ? (['brew'] as const) : onLinux).find((name) => findOnPath(name));
}

export function namePackages(installer: Installer | undefined, packages: Package[]): string[] {
  const names = packages.flatMap((each) =>
    typeof each === 'string' ? ((installer && NAMES[installer][each]) ?? each) : each.debian,
  );
  return [...new Set(names)];
}

export function installCommands(installer: Installer, names: string[]): string[][] {
  if (installer === 'brew') return [[findOnPath('brew') ?? 'brew', 'install', ...names]];
  if (installer === 'dnf') return [['dnf', 'install', '-y', ...names]];
  // Arch's mirrors keep only the newest packages, and it supports no partial upgrade.
  if (installer === 'pacman') return [['pacman', '-Syu', '--needed', '--noconfirm', ...names]];
  const apt = ['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', '-o', 'DPkg::Lock::Timeout=120'];
  const verb = names.some((name) => name.includes('|')) ? 'satisfy' : 'install';
  return [
    ['apt-get', '-qq', 'update'],
    [...apt, verb, '-y', '--no-install-recommends', ...names],
  ];
}
