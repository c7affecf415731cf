import { statSync } from 'node:fs';
import { dirname } from 'node:path';

export interface User {
  uid: number;
  gid: number;
}

/** Not `nobody`, which other services share; below 65536, which is all that many containers map. */
const BROWSER_ID = 64_990;

/** The user that browsers run as when we are root. Anyone else's browsers run as themselves. */
export function unprivilegedUser(): User | undefined {
  return process.platform === 'linux' && process.getuid?.() === 0 ? { uid: BROWSER_ID, gid: BROWSER_ID } : undefined;
}

/** Whether any user may run this file, or enter this folder. */
export function isOpenToAll(path: string): boolean {
  const isOpen = ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o001) !== 0;
  return isOpen && (dirname(path) === path || isOpenToAll(dirname(path)));
}
