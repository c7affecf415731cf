import type { System } from '../machine/system.ts';

const CONTAINER_FLAGS = ['seccomp=deploy/seccomp.json', 'apparmor=unconfined', 'systempaths=unconfined']
  .map((option) => `--security-opt ${option}`)
  .join(' ');
/** Under AppArmor's restriction, this is the first thing that bubblewrap is refused. */
const APPARMOR_SIGN = /RTM_NEWADDR: Operation not permitted/;
const REFUSAL = /permi(ssion|tted)|namespace/i;

/** Why a machine cannot make a jail. With a `fix`, `doctor --fix` can mend it. */
export interface JailObstacle {
  why: string;
  fix?: 'packages' | 'browser' | 'apparmor' | 'namespaces';
}

/** Names the cause behind bubblewrap's complaint. If the remedy lies outside this machine, it is part of `why`. */
export function explainRefusedJail(complaint: string, system: System): JailObstacle {
  const because = (cause: string): string => `bubblewrap cannot make a jail here (${complaint})${cause}`;
  const isAppArmor = APPARMOR_SIGN.test(complaint) || (system.hasAppArmorRestriction && REFUSAL.test(complaint));
  if (system.isWsl1) return { why: because(': this is WSL 1, so run "wsl --set-version DISTRIBUTION 2" in Windows') };
  if (system.isContainer) {
    const onHost = isAppArmor ? ', after "sudo apparmor_parser -r deploy/apparmor-profile" on its host' : '';
    return { why: because(`: start this container with "${CONTAINER_FLAGS}"${onHost}`) };
  }
  if (system.namespaceSettings.length > 0) return { why: because(': user namespaces are off'), fix: 'namespaces' };
  if (isAppArmor) return { why: because(': AppArmor restricts user namespaces'), fix: 'apparmor' };
  return { why: because('') };
}
