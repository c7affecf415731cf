import { execFile, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { promisify } from 'node:util';
import { ignoreError } from '../base/ignored-errors.ts';

/** How to start ffmpeg, perhaps through `nice` and a jail. */
export interface Command {
  words: string[];
  user?: { uid: number; gid: number } | undefined;
  /** Before 5.1, ffmpeg has neither `-fps_mode` nor `-cues_to_front`. */
  isOld?: boolean;
}

export interface Ffmpeg {
  input: Writable;
  output: Readable;
  /** Resolves when ffmpeg has exited: with undefined on success, and otherwise with the reason. */
  exited: Promise<string | undefined>;
  kill(): void;
}

const STDERR_CHARS = 500;

export const FIT_FFMPEG = 'ffmpeg 4.4 or newer with libvpx';

/** Says whether this ffmpeg can make our video. Resolves with undefined if it does not answer. */
export async function inspectFfmpeg(path: string): Promise<{ isFit: boolean; isOld: boolean } | undefined> {
  const asking = promisify(execFile)(path, ['-hide_banner', '-h', 'full'], { timeout: 60_000, maxBuffer: 2 ** 24 });
  const { stdout } = (await asking.catch(ignoreError('asking ffmpeg for its options'))) ?? {};
  if (stdout === undefined) return undefined;
  // The option of the scale filter is the newest of those that we need.
  const isFit = stdout.includes('libvpx-vp8') && stdout.includes('force_divisible_by');
  return { isFit, isOld: !stdout.includes('-fps_mode') };
}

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
