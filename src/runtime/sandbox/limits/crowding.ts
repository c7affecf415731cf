import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { ignoreError } from '../../../base/ignored-errors.ts';

const CROWD_PER_CORE = 16;
/** At this niceness a computer gets about a tenth of the server's share. */
const NICENESS = '10';

export const isCrowd = (computers: number): boolean => computers > CROWD_PER_CORE * availableParallelism();

/**
 * Linux may share the processor equally among process sessions, and each computer is one. A crowd of busy computers
 * would then leave the server too little to settle payments and answer takeovers. Says whether this one now gives way:
 * unless the server is root, Linux allows only ten such changes a second.
 */
export async function giveWayToServer(pid: number): Promise<boolean> {
  const lowering = writeFile(`/proc/${pid}/autogroup`, NICENESS, { flag: 'r+' }).then(() => true);
  return (await lowering.catch(ignoreError("lowering a computer's priority"))) ?? false;
}
