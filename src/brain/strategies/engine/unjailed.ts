import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import type { ProgramRequest, RunningProgram } from '../../../ports/program-jail.ts';

/**
 * Runs a program without a jail, on a server whose browsers have none either. Its home is an empty folder. If the
 * server dies, the socket closes, and a sidecar then removes that folder and exits.
 */
export async function startUnjailed({ command, args }: ProgramRequest): Promise<RunningProgram> {
  const folder = await mkdtemp(join(tmpdir(), 'agent-computer-engine-'));
  const child = spawn(command, args, {
    cwd: folder,
    env: { HOME: folder, TMPDIR: folder, LANG: 'C.UTF-8' },
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    // Ctrl-C in the server's terminal must end the session as a shutdown, and not as a crash of its engine.
    detached: true,
  });
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error: NodeJS.ErrnoException) => resolve(`it could not be run (${error.code})`));
    child.on('exit', (code, killedBy) => resolve(`its process ended with ${killedBy ?? `code ${code}`}`));
  });
  const socket = child.stdio[3] as Duplex;
  return {
    socket,
    ended,
    async close() {
      child.kill('SIGKILL');
      await ended;
      socket.destroy();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
