import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect } from 'vitest';
import { findOnPath } from '../../src/runtime/sandbox/machine/executables.ts';

const stoppers = [];
afterAll(() => Promise.all(stoppers.splice(0).map((stop) => stop())));

/** Debian keeps servers in /usr/sbin, which is not on an ordinary user's PATH. */
export const findDaemon = (name) => findOnPath(name) ?? findOnPath(`/usr/sbin/${name}`);

/** Starts a program, waits until it listens on a loopback port, and ends it and its children with the test file. */
export async function startDaemon(program, args, port, options = {}) {
  const child = spawn(program, args, { detached: true, stdio: ['ignore', 'pipe', 'pipe'], ...options });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      output += text;
    });
  }
  const exited = once(child, 'exit');
  stoppers.push(() => {
    if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
    return exited;
  });
  async function isListening() {
    const socket = connect(port, '127.0.0.1');
    const isUp = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    return isUp || child.exitCode !== null;
  }
  while (!(await isListening())) await sleep(50);
  expect(child.exitCode, output).toBeNull();
  return { output: () => output };
}
