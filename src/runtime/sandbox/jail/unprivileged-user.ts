import { statSync } from 'node:fs';
import { dirname } from 'node:path';

export interface User {
  uid: number;
  gid: number;
}

/** Other services share `nobody`, so browsers get their own id. Many containers map only the ids below 65536. */
const BROWSER_ID = 64_990;

/** Returns the user that browsers run as when the server is root. Otherwise they run as the server's own user. */
export function unprivilegedUser(): User | undefined {
  return process.platform === 'linux' && process.getuid?.() === 0 ? { uid: BROWSER_ID, gid: BROWSER_ID } : undefined;
}

/** Whether any user may run this file, or enter this folder. */
export function isOpenToAll(path: string): boolean {
  const isOpen = ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o001) !== 0;
  return isOpen && (dirname(path) === path || isOpenToAll(dirname(path)));
}
