import { unprivilegedUser } from '../jail/unprivileged-user.ts';
import type { DesktopSource } from './desktop.ts';
import { GUEST_HOME, GUEST_ROOT } from './desktop-programs.ts';
import { openMachineSource } from './machine-source.ts';

/** As much as a session's files may take. */
const HOME_BYTES = 1024 * 1024 * 1024;

/** Desktops in bubblewrap jails. A jail has no network and no writable folder of ours: all passes through its agent. */
export function openJailSource(bubblewrap: string, workDir: string | undefined): DesktopSource {
  const extra = ['--uid', '1000', '--gid', '1000', '--size', String(HOME_BYTES), '--tmpfs', GUEST_HOME];
  return openMachineSource({
    isolation: 'jail',
    bubblewrap,
    workDir,
    user: unprivilegedUser(),
    patience: 1,
    command: ['/usr/bin/python3', '-BEs', `${GUEST_ROOT}/agent/main.py`],
    furnish: async ({ binds }) => ({ programs: [], binds, extra }),
  });
}
