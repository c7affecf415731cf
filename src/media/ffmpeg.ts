import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { ignoreError } from '../base/ignored-errors.ts';

/** How to start ffmpeg, perhaps through `nice` and a jail. */
export interface Command {
  words: string[];
  user?: { uid: number; gid: number } | undefined;
}

export interface Ffmpeg {
  input: Writable;
  output: Readable;
  /** Resolves when ffmpeg has exited: with undefined on success, and otherwise with the reason. */
  exited: Promise<string | undefined>;
  kill(): void;
}

const STDERR_CHARS = 500;

/** ffmpeg reads from this process's pipe, so it exits whenever this process does. */
export function startFfmpeg({ words: [program = '', ...words], user }: Command, args: string[]): Ffmpeg {
  const all = [...words, '-nostdin', '-hide_banner', '-loglevel', 'error', ...args];
  // ffmpeg gets its own process group, or Ctrl+C would end it before the recording's last frame.
  const child = spawn(program, all, { ...user, cwd: '/', env: {}, detached: true });
  let stderrTail = '';
  const exited = new Promise<string | undefined>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', (code, signal) =>
      resolve(code === 0 ? undefined : `ffmpeg ended with ${signal ?? code}. ${stderrTail}`.trim()),
    );
  });
  child.stderr.on('data', (text) => {
    stderrTail = (stderrTail + text).slice(-STDERR_CHARS);
  });
  child.stdin.on('error', ignoreError('writing to ffmpeg'));
  return {
    input: child.stdin,
    output: child.stdout,
    exited,
    kill() {
      child.stdin.destroy();
      child.stdout.destroy();
      child.kill('SIGKILL');
    },
  };
}
