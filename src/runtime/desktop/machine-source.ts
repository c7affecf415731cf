import { chmod, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { ComputerSource, RuntimeContext } from '../pool/computer-source.ts';
import type { Bubblewrap } from '../sandbox/jail/bubblewrap.ts';
import { runJailed } from '../sandbox/jail/enclosure.ts';
import type { Bind, JailContents } from '../sandbox/jail/jail-arguments.ts';
import { openScratch, removeFolder } from '../sandbox/jail/scratch.ts';
import type { User } from '../sandbox/jail/unprivileged-user.ts';
import { copyGuestFiles, GUEST_ROOT } from './desktop-programs.ts';
import { type Machine, startDesktop } from './guest-desktop.ts';

const DEFAULT_SCREEN = { width: 1280, height: 720 };
const AUTHORITIES_POLICY = 'etc/chromium/policies/managed/authorities.json';

type Context = Pick<RuntimeContext, 'workDir' | 'authorities'>;

export interface MachineKind extends Pick<Machine, 'patience' | 'maxTasks' | 'mounts'> {
  isolation: 'jail' | 'vm';
  user: User | undefined;
  /** The command that runs in the jail, and connects the agent to descriptor 3. */
  command: string[];
  /** Returns the contents of every jail of this kind. `binds` puts our own files where a guest expects them. */
  buildContents(parts: { folder: string; guestRoot: string; binds: Bind[] }): Promise<JailContents>;
}

/** Runs desktops on this machine. Nothing is prepared until the first launch, so an unused source costs nothing. */
export function openMachineSource(kind: MachineKind, bubblewrap: Bubblewrap, context: Context): ComputerSource {
  const { isolation, user, patience, maxTasks, mounts, command } = kind;
  let preparing: ReturnType<typeof prepare> | undefined;
  return {
    isolation,
    spareScreen: DEFAULT_SCREEN,
    async launch(signal, screen = DEFAULT_SCREEN) {
      preparing ??= prepare(kind, context).catch((error: unknown) => {
        preparing = undefined;
        throw error;
      });
      const { scratch, contents } = await preparing;
      const folder = await scratch.newFolder(undefined);
      const child = await runJailed(bubblewrap, contents, command, user).catch(async (error: unknown) => {
        await removeFolder(folder);
        throw error;
      });
      return startDesktop({ process: child, folder, screen, patience, maxTasks, mounts }, context.authorities, signal);
    },
    close: async () => (await preparing?.catch(ignoreError('preparing desktops')))?.scratch.close(),
  };
}

async function prepare({ user, buildContents }: MachineKind, { workDir, authorities }: Context) {
  const scratch = await openScratch(workDir);
  try {
    const folder = await scratch.newFolder(user);
    const guestRoot = join(folder, 'guest');
    await copyGuestFiles(guestRoot);
    if (authorities.length > 0) await writePolicy(join(guestRoot, AUTHORITIES_POLICY), authorities);
    const etc = (await readdir(join(guestRoot, 'etc'))).map((name) => `/etc/${name}`);
    const binds = [{ from: guestRoot, to: GUEST_ROOT }, ...etc.map((to) => ({ from: guestRoot + to, to }))];
    const readOnly = binds.map((bind) => ({ ...bind, isWritable: false }));
    return { scratch, contents: await buildContents({ folder, guestRoot, binds: readOnly }) };
  } catch (error) {
    await scratch.close();
    throw error;
  }
}

/** The policy takes each certificate as bare base64. */
async function writePolicy(path: string, authorities: readonly string[]): Promise<void> {
  const certificates = authorities.map((pem) => pem.replace(/-----[^-]+-----|\s/g, ''));
  await writeFile(path, JSON.stringify({ CACertificates: certificates }));
  await chmod(path, 0o644);
}
