import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Bubblewrap } from './bubblewrap.ts';

export const JAIL_TMP = '/tmp';
export const JAIL_HOME = `${JAIL_TMP}/home`;
export const SHARED_MEMORY = '/dev/shm';

const SCRATCH_BYTES = 1024 * 1024 * 1024;
const SYSTEM_LINKS = ['/bin', '/sbin', '/lib', '/lib32', '/lib64'];
const SYSTEM_FILES = ['/etc/fonts', '/etc/ssl/certs', '/etc/ld.so.cache', '/etc/alternatives', '/var/cache/fontconfig'];
const CPU_FACTS = '/sys/devices/system/cpu';

export interface Bind {
  from: string;
  to: string;
  isWritable: boolean;
}

export interface JailContents {
  /** Programs that lie outside the system's folders are bound into the jail. */
  programs: string[];
  binds: Bind[];
  /** The size of the jail's /tmp: 1 GB by default. */
  tmpBytes?: number;
  /** Further folders in memory, each of that same size. */
  scratchFolders?: string[];
  extra?: string[];
}

/** The start of a command that runs in a jail with no network, no view of other processes, and none of the host's data. */
export function jailCommand(bubblewrap: Bubblewrap, contents: JailContents): string[] {
  const { programs, binds, tmpBytes = SCRATCH_BYTES, scratchFolders = [], extra = [] } = contents;
  const memoryMount = (path: string, bytes: number): string[] => [
    ...(bubblewrap.canSizeMounts ? ['--size', String(bytes)] : []),
    '--tmpfs',
    path,
  ];
  const outside = programs.filter((path) => !/^\/(usr|bin|sbin|lib)\//.test(path));
  // A browser needs the files beside it.
  const folders = outside.map((path) => (/^(socat|bwrap)/.test(basename(path)) ? path : dirname(path)));
  // biome-ignore format: each option stays on one line with its values
  return [
    bubblewrap.path,
    ...['user', 'pid', 'net', 'ipc', 'uts', 'cgroup-try'].map((namespace) => `--unshare-${namespace}`),
    '--die-with-parent', '--new-session', '--hostname', 'computer',
    ...systemMounts(''),
    '--ro-bind-try', CPU_FACTS, CPU_FACTS,
    '--proc', '/proc', '--dev', '/dev',
    ...[JAIL_TMP, ...scratchFolders].flatMap((path) => memoryMount(path, tmpBytes)),
    ...memoryMount(SHARED_MEMORY, SCRATCH_BYTES),
    '--dir', JAIL_HOME, '--chdir', JAIL_HOME,
    ...[...new Set(folders)].flatMap((path) => ['--ro-bind', path, path]),
    ...binds.flatMap(({ from, to, isWritable }) => [isWritable ? '--bind' : '--ro-bind', from, to]),
    ...extra,
    '--remount-ro', '/dev', '--remount-ro', '/', '--',
  ];
}

/** The host's programs, libraries and fonts, read-only under a folder of the jail. */
export function systemMounts(under: string): string[] {
  // biome-ignore format: each option stays on one line with its values
  return [
    '--ro-bind', '/usr', `${under}/usr`,
    ...SYSTEM_LINKS.flatMap((path) => systemFolder(path, under + path)),
    ...SYSTEM_FILES.flatMap((path) => ['--ro-bind-try', path, under + path]),
  ];
}

function systemFolder(path: string, to: string): string[] {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return [];
  return entry.isSymbolicLink() ? ['--symlink', readlinkSync(path), to] : ['--ro-bind', path, to];
}
