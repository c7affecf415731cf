import { once } from 'node:events';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { chown } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { ProgramJail, ProgramRequest, RunningProgram } from '../../../ports/program-jail.ts';
import type { LimitWatch } from '../limits/limit-watch.ts';
import { BRIDGE_SOCKET, type JailPrograms, runBridged } from './enclosure.ts';
import { JAIL_TMP } from './jail-arguments.ts';
import { removeFolder, type Scratch } from './scratch.ts';
import { isOpenToAll, unprivilegedUser } from './unprivileged-user.ts';

const MAX_CONNECTIONS = 32;
const SYSTEM_PATH = /^\/(usr|bin|sbin|lib|lib32|lib64)(\/|$)/;

/** Runs programs in jails like a browser's, with the same resource limits. */
export function openProgramJail(programs: JailPrograms, scratch: Scratch, watch: LimitWatch): ProgramJail {
  async function start({ command, args, reads, port }: ProgramRequest): Promise<RunningProgram> {
    const paths = [...new Set(reads)].filter((path) => !SYSTEM_PATH.test(path) && existsSync(path)).sort();
    // A program that only root can read, such as a Node under /root, runs as root with every capability dropped.
    const user = paths.every(isReadableByAll) ? unprivilegedUser() : undefined;
    const folder = await scratch.newFolder(user);
    const socketPath = join(folder, 'way-out');
    const wayOut = createServer((inner) =>
      pipeline(inner, connect({ port, host: '127.0.0.1', noDelay: true }), inner, (error) => {
        if (error) ignoreError("relaying a program's connection")(error);
      }),
    );
    wayOut.maxConnections = MAX_CONNECTIONS;
    const tidy = (): Promise<void> => {
      wayOut.close();
      return removeFolder(folder);
    };
    try {
      await once(wayOut.listen(socketPath), 'listening');
      if (user) await chown(socketPath, user.uid, user.gid);
      const binds = [...paths.map((path) => [path, path] as const), [socketPath, BRIDGE_SOCKET] as const].map(
        ([from, to]) => ({ from, to, isWritable: false }),
      );
      const contents = { programs: [programs.socat], binds, extra: ['--cap-drop', 'ALL'] };
      const child = await runBridged(programs, contents, port, [command, ...args], user);
      let how = 'its process ended';
      const stopWatching = watch.watch({ pid: child.pid, mounts: [JAIL_TMP], folders: [] }, (limit) => {
        how = `it used more than its ${limit}`;
        child.kill();
      });
      const gone = child.exited.then(stopWatching).then(tidy).catch(ignoreError("removing a program's jail"));
      return {
        socket: child.pipe.output,
        ended: child.exited.then(() => how),
        close: () => child.kill().then(() => gone),
      };
    } catch (error) {
      await tidy();
      throw error;
    }
  }
  return { start };
}

function isReadableByAll(path: string): boolean {
  return (statSync(path).mode & 0o004) !== 0 && [path, realpathSync(path)].every((each) => isOpenToAll(dirname(each)));
}
