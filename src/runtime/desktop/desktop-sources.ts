import type { Logger } from '../../protocol/logger.ts';
import type { CuaOptions } from '../cua/cua-client.ts';
import { cuaSource } from '../cua/cua-source.ts';
import type { DesktopSource } from './desktop.ts';

export interface DesktopOptions {
  /** Where desktops come from: a jail by default. */
  kind?: 'jail' | 'vm' | 'cua' | 'off' | undefined;
  /** How many unused desktops are kept started: none by default. */
  warm?: number | undefined;
  cua?: CuaOptions | undefined;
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
  if (kind === 'cua') return options.cua ? cuaSource(options.cua) : { missing: 'no cua server is named' };
  return { missing: `this build has no ${kind} desktops` };
}
