import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** What decides how programs are installed on a machine, and whether it lets a user make a jail. */
export interface System {
  platform: NodeJS.Platform;
  arch: string;
  /** Systems that are built on Ubuntu count as Ubuntu, although they descend from Debian too. */
  family: 'ubuntu' | 'debian' | 'other';
  isContainer: boolean;
  isWsl1: boolean;
  /** Ubuntu, since 23.10, gives a user namespace no capabilities unless an AppArmor profile grants them. */
  hasAppArmorRestriction: boolean;
  /** The kernel settings that would turn user namespaces on, if they are off. */
  namespaceSettings: string[];
}

const NAMESPACE_SETTINGS = { 'kernel.unprivileged_userns_clone': 1, 'user.max_user_namespaces': 15_000 };

/** `root` is the folder that holds the system's `etc` and `proc`. */
export function readSystem(root = '/'): System {
  function read(path: string): string {
    try {
      return readFileSync(join(root, path), 'utf8').trim();
    } catch {
      return '';
    }
  }
  const readSetting = (name: string): string => read(`proc/sys/${name.replace('.', '/')}`);
  const names = [...read('etc/os-release').matchAll(/^ID(?:_LIKE)?=(.*)/gm)].flatMap(([, ids = '']) =>
    ids.split(/\W+/),
  );
  return {
    platform: process.platform,
    arch: process.arch,
    family: (['ubuntu', 'debian'] as const).find((name) => names.includes(name)) ?? 'other',
    isContainer: ['.dockerenv', 'run/.containerenv'].some((path) => existsSync(join(root, path))),
    // WSL 2's kernel ends in "-microsoft-standard-WSL2".
    isWsl1: readSetting('kernel.osrelease').endsWith('-Microsoft'),
    hasAppArmorRestriction: readSetting('kernel.apparmor_restrict_unprivileged_userns') === '1',
    namespaceSettings: Object.entries(NAMESPACE_SETTINGS).flatMap(([name, value]) =>
      readSetting(name) === '0' ? `${name}=${value}` : [],
    ),
  };
}
