import type { Logger } from '../../protocol/logger.ts';
import type { DesktopSource } from './desktop.ts';

export interface DesktopOptions {
  /** Where desktops come from: a jail by default. */
  kind?: 'jail' | 'vm' | 'cua' | 'off' | undefined;
  /** How many unused desktops are kept started: none by default. */
  warm?: number | undefined;
}

/** What every source is given besides its own options. */
export interface SourceContext {
  workDir: string | undefined;
  memoryLimitMb: number;
  logger: Logger;
}

/** The operator's source of desktops, or why this machine has none. */
export async function openDesktopSource(
  options: DesktopOptions,
  _context: SourceContext,
): Promise<DesktopSource | { missing: string }> {
  const { kind = 'jail' } = options;
  if (kind === 'off') return { missing: 'desktops are switched off' };
  return { missing: `this build has no ${kind} desktops` };
}
