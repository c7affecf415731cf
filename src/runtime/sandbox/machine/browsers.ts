import { closeSync, openSync, readSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { isOpenToAll, unprivilegedUser } from '../jail/unprivileged-user.ts';
import { findOnPath, resolveExecutable } from './executables.ts';
import { listFetchedBrowsers } from './fetched-browsers.ts';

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
const SNAP_PROBLEM = 'is a snap, which cannot start in a jail and would lose downloads in its private /tmp';

/** Returns the browser that was chosen, or else the best one on this machine. It is never a snap. */
export function findChromium(chosen: string | undefined): string | null {
  if (!chosen) return listBrowsers()[0] ?? null;
  const path = findOnPath(chosen);
  return path && !isSnap(path) ? findRealBinary(path) : null;
}

/** Says why `findChromium` found nothing. */
export function explainNoBrowser(chosen: string | undefined): string {
  const snap = (chosen ? [findOnPath(chosen)] : listInstalled()).find((path) => path && isSnap(path));
  if (snap) return `${snap} ${SNAP_PROBLEM}`;
  return chosen ? `there is no browser at ${chosen}` : 'no Chromium, Chrome or Edge was found';
}

/** The system's browsers come before downloaded ones, because the system keeps them up to date. */
export function listBrowsers(): string[] {
  const browsers = [...listInstalled().filter((path) => !isSnap(path)), ...listFetchedBrowsers()].map(findRealBinary);
  return browsers.sort((one, other) => Number(isOnlyForRoot(one)) - Number(isOnlyForRoot(other)));
}

/** Whether the user that a root server runs its jails as cannot reach this program. */
export function isOnlyForRoot(path: string): boolean {
  return unprivilegedUser() !== undefined && !isOpenToAll(path);
}

function listInstalled(): string[] {
  const applications = ['/Applications', join(homedir(), 'Applications')];
  const onMac = applications.flatMap((folder) =>
    MAC_BROWSERS.map((name) => `${folder}/${name}.app/Contents/MacOS/${name}`),
  );
  const found = [...BROWSER_NAMES.map(findOnPath), ...[...LINUX_BROWSERS, ...onMac].map(resolveExecutable)];
  return found.filter((path) => path !== null);
}

/** Finds the real binary, because distributions start the browser through a launcher that adds flags of its own. */
function findRealBinary(path: string): string {
  // Arch's launcher is compiled, and the others are scripts.
  if (path !== '/usr/bin/chromium' && !readStart(path).startsWith('#!')) return path;
  const name = basename(path);
  const binaries = [`/usr/lib/chromium/${name}`, `/usr/lib64/chromium-browser/${name.replace(/\.sh$/, '')}`];
  const candidates = path.startsWith('/usr/') ? binaries : [];
  if (/^(google-chrome|microsoft-edge)/.test(name)) candidates.push(join(path, '../chrome'), join(path, '../msedge'));
  return candidates.map(resolveExecutable).find((binary) => binary !== null) ?? path;
}

/** Ubuntu's `chromium-browser` is a script that starts the snap. */
function isSnap(path: string): boolean {
  return /^\/snap\/|\/snap\/bin\//.test(path) || /^#!.*\/snap\/bin\//s.test(readStart(path));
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
