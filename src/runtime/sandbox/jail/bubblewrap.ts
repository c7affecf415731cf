import { spawnSync } from 'node:child_process';
import { findOnPath, resolveExecutable } from '../machine/executables.ts';

/**
 * Where AppArmor restricts user namespaces, our profile lifts that for a copy of bubblewrap at this path. The system's
 * own path will not do: since 25.04 Ubuntu attaches a profile to it that stops Chromium's sandbox inside the jail.
 */
export const OWN_BUBBLEWRAP = '/usr/local/lib/agent-computer/bwrap';

const HELP_TIMEOUT_MS = 20_000;

export interface Bubblewrap {
  path: string;
  /** Before 0.7 it cannot give a mount in memory a size, and only our own checks then bound what a jail stores. */
  canSizeMounts: boolean;
}

export function findBubblewrap(): string | null {
  return resolveExecutable(OWN_BUBBLEWRAP) ?? findOnPath('bwrap');
}

/** A start asks four times, and each asking stops the process. */
const helps = new Map<string, string>();

export function inspectBubblewrap(path: string): Bubblewrap {
  const help = helps.get(path) || spawnSync(path, ['--help'], { encoding: 'utf8', timeout: HELP_TIMEOUT_MS }).stdout;
  helps.set(path, help);
  return { path, canSizeMounts: /^\s*--size /m.test(help ?? '') };
}
