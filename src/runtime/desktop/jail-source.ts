import { JAIL_TMP, memoryMount } from '../sandbox/jail/jail-arguments.ts';
import { unprivilegedUser } from '../sandbox/jail/unprivileged-user.ts';
import { ceilingOf, type Limits, MB } from '../sandbox/limits/limits.ts';
import type { DesktopSource } from './desktop.ts';
import { GUEST_HOME, GUEST_ROOT } from './desktop-programs.ts';
import { openMachineSource } from './machine-source.ts';

/** Runs desktops in bubblewrap jails. A jail has no network or shared folder, so all data goes through its agent. */
export function openJailSource(bubblewrap: string, workDir: string | undefined, limits: Limits): DesktopSource {
  const tmpBytes = ceilingOf(limits.diskLimitMb * MB);
  const extra = ['--uid', '1000', '--gid', '1000', ...memoryMount(GUEST_HOME, tmpBytes)];
  return openMachineSource({
    isolation: 'jail',
    bubblewrap,
    workDir,
    user: unprivilegedUser(),
    patience: 1,
    maxTasks: ceilingOf(limits.processLimit),
    mounts: [GUEST_HOME, JAIL_TMP],
    command: ['/usr/bin/python3', '-BEs', `${GUEST_ROOT}/agent/main.py`],
    buildContents: async ({ binds }) => ({ programs: [], binds, tmpBytes, extra }),
  });
}
