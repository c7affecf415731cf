import type { Logger } from '../../base/logger.ts';
import type { Limits } from '../sandbox/limits/limits.ts';
import { findPrograms } from '../sandbox/programs.ts';
import type { CuaOptions } from './cua/cua-client.ts';
import { createCuaSource } from './cua/cua-source.ts';
import type { DesktopSource } from './desktop.ts';
import { findMissingPrograms } from './desktop-check.ts';
import { openJailSource } from './jail-source.ts';
import { defaultVmDir } from './vm/kernel.ts';
import { openVmSource } from './vm/vm-source.ts';

export interface DesktopOptions {
  /** Where desktops come from: a jail by default. */
  kind?: 'jail' | 'vm' | 'cua' | 'off' | undefined;
  /** How many unused desktops are kept started: none by default. */
  warm?: number | undefined;
  cua?: CuaOptions | undefined;
  /** Where `doctor --fix` put the VM's kernel: `~/.cache/agent-computer/vm` by default. */
  vmDir?: string | undefined;
  /** `tcg`, the default, emulates the processor. */
  vmAccelerator?: 'tcg' | 'kvm' | undefined;
}

/** What every source is given besides its own options. */
export interface SourceContext {
  workDir: string | undefined;
  /** Resolves with why this machine cannot make a jail, or with null if it can. */
  noJail(): Promise<string | null>;
  limits: Limits;
  logger: Logger;
}

/** Opens the source of desktops that the operator chose, or returns why this machine has none. */
export async function openDesktopSource(
  options: DesktopOptions,
  context: SourceContext,
): Promise<DesktopSource | { missing: string }> {
  const { kind = 'jail' } = options;
  if (kind === 'off') return { missing: 'desktops are switched off' };
  if (kind === 'cua') return options.cua ? createCuaSource(options.cua) : { missing: 'no cua server is named' };
  const lack = findMissingPrograms({ ...options, kind }, await context.noJail());
  const { bubblewrap } = findPrograms();
  const remedy = `agent-computer doctor --fix${kind === 'vm' ? ' --desktop vm' : ''}`;
  if (lack || !bubblewrap) return { missing: `${lack?.why}. Run "${remedy}"` };
  const { workDir, limits } = context;
  if (kind === 'jail') return openJailSource(bubblewrap, workDir, limits);
  const { vmDir = defaultVmDir(), vmAccelerator: accelerator = 'tcg' } = options;
  return openVmSource({
    bubblewrap,
    workDir,
    vmDir,
    accelerator,
    memoryMb: limits.memoryLimitMb,
    maxTasks: limits.processLimit,
  });
}
