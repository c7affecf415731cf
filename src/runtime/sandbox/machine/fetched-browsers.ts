import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { resolveExecutable } from './executables.ts';

/** Browsers run as another user when the server is root, and that user cannot enter root's home. */
const ROOTS_DOWNLOADS = '/opt/agent-computer/browsers';

/** Where a browser lies in the folder that its archive unpacks to. */
const EXECUTABLES = [
  'chrome-headless-shell',
  'headless_shell',
  'chrome',
  ...['Google Chrome for Testing', 'Chromium'].map((name) => `${name}.app/Contents/MacOS/${name}`),
];

/** The folder into which `doctor --fix` downloads a browser. */
export function browserDownloadsFolder(): string {
  return process.getuid?.() === 0 ? ROOTS_DOWNLOADS : ownDownloads();
}

/** Lists the browsers that we, Playwright or Puppeteer downloaded. Of each kind, the newest comes first. */
export function listFetchedBrowsers(): string[] {
  const { PLAYWRIGHT_BROWSERS_PATH, PUPPETEER_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  const playwright = [
    // With 0, Playwright keeps its browsers inside each project.
    ...(PLAYWRIGHT_BROWSERS_PATH && PLAYWRIGHT_BROWSERS_PATH !== '0' ? [PLAYWRIGHT_BROWSERS_PATH] : []),
    join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'ms-playwright'),
    join(homedir(), 'Library/Caches/ms-playwright'),
  ].flatMap((cache) => listNewestFirst(cache, /^chromium(_headless_shell)?-\d+$/));
  const puppeteer = ['chrome-headless-shell', 'chrome'].flatMap((kind) =>
    listNewestFirst(join(PUPPETEER_CACHE_DIR || join(homedir(), '.cache/puppeteer'), kind)),
  );
  const own = [ownDownloads(), ROOTS_DOWNLOADS].flatMap((folder) => listNewestFirst(folder, /^[\d.]+$/));
  return [...own, ...playwright, ...puppeteer]
    .flatMap((version) => listNewestFirst(version))
    .flatMap((unpacked) => EXECUTABLES.flatMap((name) => resolveExecutable(join(unpacked, name)) ?? []));
}

function ownDownloads(): string {
  return join(homedir(), '.cache/agent-computer/browsers');
}

/** Of two folders with one version, the headless shell's comes first. */
function listNewestFirst(folder: string, pattern = /./): string[] {
  const versionOf = (name: string): string => /[\d.]*$/.exec(name)?.[0] ?? '';
  try {
    return readdirSync(folder)
      .filter((name) => pattern.test(name))
      .sort(
        (one, other) =>
          versionOf(other).localeCompare(versionOf(one), 'en', { numeric: true }) || other.length - one.length,
      )
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}
