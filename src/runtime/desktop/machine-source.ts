import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { ComputerSource } from '../pool/computer-source.ts';
import { runJailed } from '../sandbox/jail/enclosure.ts';
import type { Bind, JailContents } from '../sandbox/jail/jail-arguments.ts';
import { openScratch, removeFolder } from '../sandbox/jail/scratch.ts';
import type { User } from '../sandbox/jail/unprivileged-user.ts';
import { copyGuestFiles, GUEST_ROOT } from './desktop-programs.ts';
import { type Machine, startDesktop } from './guest-desktop.ts';

const DEFAULT_SCREEN = { width: 1280, height: 720 };

export interface MachineKind extends Pick<Machine, 'patience' | 'maxTasks' | 'mounts'> {
  isolation: 'jail' | 'vm';
  user: User | undefined;
  /** The command that runs in the jail, and connects the agent to descriptor 3. */
  command: string[];
  /** Returns the contents of every jail of this kind. `binds` puts our own files where a guest expects them. */
  buildContents(parts: { folder: string; guestRoot: string; binds: Bind[] }): Promise<JailContents>;
}

/** Runs desktops on this machine. Nothing is prepared until the first launch, so an unused source costs nothing. */
export function openMachineSource(kind: MachineKind, bubblewrap: string, workDir: string | undefined): ComputerSource {
  const { isolation, user, patience, maxTasks, mounts, command } = kind;
  let preparing: ReturnType<typeof prepare> | undefined;
  return {
    isolation,
    spareScreen: DEFAULT_SCREEN,
    async launch(signal, screen = DEFAULT_SCREEN) {
      preparing ??= prepare(kind, workDir).catch((error: unknown) => {
        preparing = undefined;
        throw error;
      });
      const { scratch, contents } = await preparing;
      const folder = await scratch.newFolder(undefined);
      const child = await runJailed(bubblewrap, contents, command, user).catch(async (error: unknown) => {
        await removeFolder(folder);
        throw error;
      });
      return startDesktop({ process: child, folder, screen, patience, maxTasks, mounts }, signal);
    },
    close: async () => (await preparing?.catch(ignoreError('preparing desktops')))?.scratch.close(),
  };
}

async function prepare({ user, buildContents }: MachineKind, workDir: string | undefined) {
  const scratch = await openScratch(workDir);
  try {
    const folder = await scratch.newFolder(user);
    const guestRoot = join(folder, 'guest');
    await copyGuestFiles(guestRoot);
    const etc = (await readdir(join(guestRoot, 'etc'))).map((name) => `/etc/${name}`);
    const binds = [{ from: guestRoot, to: GUEST_ROOT }, ...etc.map((to) => ({ from: guestRoot + to, to }))];
    const readOnly = binds.map((bind) => ({ ...bind, isWritable: false }));
    return { scratch, contents: await buildContents({ folder, guestRoot, binds: readOnly }) };
  } catch (error) {
    await scratch.close();
    throw error;
  }
}
