import { existsSync, readFileSync } from 'node:fs';
import { OWN_BUBBLEWRAP } from '../../runtime/sandbox/jail/bubblewrap.ts';

const SYSTEM_BUBBLEWRAP = '/usr/bin/bwrap';
const PROFILE_PATH = '/etc/apparmor.d/agent-computer-bwrap';

/** `deploy/apparmor-profile` is the same, for the hosts of containers. */
const PROFILE = `abi <abi/4.0>, profile agent-computer-bwrap ${OWN_BUBBLEWRAP} flags=(unconfined) { userns, }`;

/** The commands, for root, that install our copy of bubblewrap and its profile. */
export const APPARMOR_COMMANDS = [
  ['install', '-D', '-m', '755', SYSTEM_BUBBLEWRAP, OWN_BUBBLEWRAP],
  ['sh', '-c', `echo "${PROFILE}" > ${PROFILE_PATH}`],
  ['apparmor_parser', '-r', PROFILE_PATH],
];

/** Whether the system has updated its bubblewrap since we copied it. */
export function isOwnBubblewrapStale(): boolean {
  if (![SYSTEM_BUBBLEWRAP, OWN_BUBBLEWRAP].every((path) => existsSync(path))) return false;
  return !readFileSync(SYSTEM_BUBBLEWRAP).equals(readFileSync(OWN_BUBBLEWRAP));
}
