import type { ComputerSource, RuntimeContext } from '../pool/computer-source.ts';
import { inspectBubblewrap } from '../sandbox/jail/bubblewrap.ts';
import { JAIL_TMP } from '../sandbox/jail/jail-arguments.ts';
import { unprivilegedUser } from '../sandbox/jail/unprivileged-user.ts';
import { ceilingOf, type Limits, MB } from '../sandbox/limits/limits.ts';
import { findPrograms } from '../sandbox/programs.ts';
import { createCuaSource } from './cua/cua-source.ts';
import { findMissingPrograms } from './desktop-check.ts';
import { GUEST_HOME, GUEST_ROOT } from './desktop-programs.ts';
import type { DesktopOptions } from './desktop-support.ts';
import { type MachineKind, openMachineSource } from './machine-source.ts';
import { describeVm } from './vm/vm-source.ts';

/** Opens the source of desktops that the operator chose, or says why there is none. `noJail` says why jails fail. */
export async function openDesktopSource(
  options: DesktopOptions,
  noJail: () => Promise<string | null>,
  { workDir, authorities, watch }: RuntimeContext,
): Promise<{ source?: ComputerSource; missing?: string }> {
  const { kind = 'jail', cua } = options;
  if (kind === 'off') return { missing: 'desktops are switched off' };
  if (kind === 'cua') return cua ? { source: createCuaSource(cua) } : { missing: 'no cua server is named' };
  const lack = findMissingPrograms(options, await noJail());
  const { bubblewrap } = findPrograms();
  const remedy = `agent-computer doctor --fix${kind === 'vm' ? ' --desktop vm' : ''}`;
  if (lack || !bubblewrap) return { missing: `${lack?.why}. Run "${remedy}"` };
  const machine = kind === 'vm' ? describeVm(options, watch.limits) : describeJail(watch.limits);
  return { source: openMachineSource(machine, inspectBubblewrap(bubblewrap), { workDir, authorities }) };
}

/** A jail has no network or shared folder, so all data goes through its agent. */
function describeJail(limits: Limits): MachineKind {
  const tmpBytes = ceilingOf(limits.diskLimitMb * MB);
  const extra = ['--uid', '1000', '--gid', '1000'];
  return {
    isolation: 'jail',
    user: unprivilegedUser(),
    patience: 1,
    maxTasks: ceilingOf(limits.processLimit),
    mounts: [GUEST_HOME, JAIL_TMP],
    command: ['/usr/bin/python3', '-BEs', `${GUEST_ROOT}/agent/main.py`],
    buildContents: async ({ binds }) => ({ programs: [], binds, tmpBytes, scratchFolders: [GUEST_HOME], extra }),
  };
}
