import { spawn } from 'node:child_process';
import { chmod, chown, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Duplex, Readable } from 'node:stream';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { within } from '../../../base/waiting.ts';
import type { Bubblewrap } from './bubblewrap.ts';
import { JAIL_HOME, type JailContents, jailCommand } from './jail-arguments.ts';
import type { User } from './unprivileged-user.ts';
import { onVirtualDisplay, type VirtualDisplay } from './virtual-display.ts';

/** The port on the jail's own loopback that leads to the egress proxy. */
export const JAIL_PROXY_PORT = 3128;

/** The path, inside a jail, of the socket that is its only connection to the outside. */
export const BRIDGE_SOCKET = '/run/proxy';

const EXIT_WAIT_MS = 5000;
const STDERR_CHARS = 4000;
const CLOSE_OURS = '3>&- 4>&- 5>&-';
/** Descriptor 5 closes however the server dies, and this script then kills the whole process group. */
const LIFELINE = '{ read -r _ <&5; kill -KILL 0; } 3>&- 4>&- &';
/** If the machine runs out of memory between two limit checks, the kernel kills a computer before the server. */
const EXPENDABLE = 'echo 300 2>/dev/null >/proc/self/oom_score_adj;';
const RUN = 'exec "$@" 5>&-';
const ORIGINALS = '/run/originals';
const COPY_ORIGINALS = ['/bin/sh', '-c', `cp -R ${ORIGINALS}/. ${JAIL_HOME} && exec "$@"`, 'sh'];

export interface JailPrograms {
  bubblewrap: Bubblewrap;
  socat: string;
}

/** One folder's path as the server sees it, and as the enclosed program sees it. */
export interface SharedFolder {
  outside: string;
  inside: string;
}

export interface EnclosedProcess {
  pid: number;
  /** The program's descriptors 3 and 4. */
  pipe: { output: Duplex; input: Readable };
  /** Resolves, when the program has exited, with the end of what it wrote to stderr. */
  exited: Promise<string>;
  /** Whether a signal ended the program. Nothing inside a jail can send one to the jail itself. */
  wasSignalled(): boolean;
  /** Resolves when the program and all its descendants are gone. */
  kill(): Promise<void>;
}

/** Where one computer's programs run: a jail, or else only a process group and a home of their own. */
export interface Enclosure {
  home: string;
  downloads: SharedFolder;
  uploads: SharedFolder;
  /** Where the egress proxy must listen for a jail to reach it. */
  proxySocket: string | undefined;
  /** In a jail the file is read-only, unless the program must write to it: it then gets a copy in its own memory. */
  addFile(path: string, content: string | Uint8Array, options?: { isWritable: boolean }): Promise<void>;
  /** Only a jail can have a display. */
  start(program: string, args: string[], display?: VirtualDisplay): Promise<EnclosedProcess>;
}

export async function prepareEnclosure(
  folder: string,
  user: User | undefined,
  jail: JailPrograms | undefined,
  tmpBytes: number,
): Promise<Enclosure> {
  const [home, downloads, uploads] = [join(folder, 'h'), join(folder, 'downloads'), join(folder, 'uploads')];
  const proxySocket = join(folder, 'proxy');
  const handOver = async (path: string): Promise<void> => user && chown(path, user.uid, user.gid);
  await Promise.all([home, downloads, uploads].map((path) => mkdir(path)));
  await Promise.all([handOver(home), handOver(downloads), chmod(uploads, 0o755)]);
  const binds = [
    { from: downloads, to: '/run/downloads', isWritable: true },
    { from: uploads, to: '/run/uploads', isWritable: false },
    { from: proxySocket, to: BRIDGE_SOCKET, isWritable: false },
  ];
  let prelude: string[] = [];
  return {
    home: jail ? JAIL_HOME : home,
    downloads: { outside: downloads, inside: jail ? '/run/downloads' : downloads },
    uploads: { outside: uploads, inside: jail ? '/run/uploads' : uploads },
    proxySocket: jail && proxySocket,
    async addFile(path, content, { isWritable } = { isWritable: false }) {
      const file = join(home, path);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, content);
      for (let made = file; made !== home; made = dirname(made)) await handOver(made);
      binds.push({ from: file, to: join(isWritable ? ORIGINALS : JAIL_HOME, path), isWritable: false });
      if (isWritable) prelude = COPY_ORIGINALS;
    },
    async start(program, args, display) {
      if (!jail) {
        // macOS finds its fonts and services through the real home; the profile is named by a flag.
        const env = process.platform === 'darwin' ? { HOME: process.env.HOME ?? home } : { HOME: home, TMPDIR: home };
        return run(['/bin/sh', '-c', `${LIFELINE} ${RUN}`, 'sh', program, ...args], env, user);
      }
      await handOver(proxySocket);
      const contents = { programs: [program, jail.socat, ...(display ? [display.xvfb] : [])], binds, tmpBytes };
      const command = [...prelude, ...(display ? onVirtualDisplay(display) : []), program, ...args];
      return runBridged(jail, contents, JAIL_PROXY_PORT, command, user);
    },
  };
}

/** Runs a command in a jail in which this loopback port leads to `BRIDGE_SOCKET`. It dies with the server. */
export function runBridged(
  { bubblewrap, socat }: JailPrograms,
  contents: JailContents,
  port: number,
  command: string[],
  user: User | undefined,
): Promise<EnclosedProcess> {
  const listen = `TCP-LISTEN:${port},bind=127.0.0.1,fork,nodelay,backlog=256,max-children=512`;
  const bridge = `"$0" -b 65536 ${listen} UNIX-CONNECT:${BRIDGE_SOCKET} ${CLOSE_OURS} &`;
  const inside = ['/bin/sh', '-c', `${EXPENDABLE} ${LIFELINE} ${bridge} ${RUN}`, socat, ...command];
  return run([...jailCommand(bubblewrap, contents), ...inside], { HOME: JAIL_HOME }, user);
}

/** Runs a command in a jail with no route to the egress proxy. It dies with the server. */
export function runJailed(
  bubblewrap: Bubblewrap,
  contents: JailContents,
  command: string[],
  user: User | undefined,
): Promise<EnclosedProcess> {
  const inside = ['/bin/sh', '-c', `${EXPENDABLE} ${LIFELINE} ${RUN}`, 'sh', ...command];
  return run([...jailCommand(bubblewrap, contents), ...inside], {}, user);
}

async function run([command = '', ...args]: string[], env: object, user: User | undefined): Promise<EnclosedProcess> {
  const child = spawn(command, args, {
    ...user,
    cwd: '/',
    env: { PATH: '/usr/bin:/bin', LANG: 'C.UTF-8', TZ: 'UTC', ...env },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
  });
  await new Promise((resolve, reject) => child.once('spawn', resolve).on('error', reject));
  const pid = child.pid as number;
  const [, , stderr, output, input, lifeline] = child.stdio as unknown as [
    null,
    null,
    Readable,
    Duplex,
    Duplex,
    Duplex,
  ];
  let stderrTail = '';
  stderr.on('error', ignoreError("reading a program's stderr")).on('data', (chunk: Buffer) => {
    stderrTail = (stderrTail + chunk).slice(-STDERR_CHARS);
  });
  lifeline.on('error', ignoreError("holding a program's lifeline"));
  // Every descendant holds stderr, so it closes only when the last of them is gone.
  const allGone = new Promise((resolve) => stderr.once('close', resolve));
  const exited = new Promise((resolve) => child.once('exit', resolve)).then(async () => {
    lifeline.destroy();
    await within(allGone, EXIT_WAIT_MS);
    for (const stream of [stderr, output, input]) stream.destroy();
    return stderrTail;
  });
  return {
    pid,
    pipe: { output, input },
    exited,
    wasSignalled: () => child.signalCode !== null,
    async kill() {
      try {
        if (child.exitCode === null && child.signalCode === null) process.kill(-pid, 'SIGKILL');
      } catch (error) {
        ignoreError('killing a program that has just exited')(error);
      }
      await exited;
    },
  };
}
