import { execFileSync } from 'node:child_process';

function processes() {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,comm='], { encoding: 'utf8' }).trim().split('\n');
  const rows = lines.map((line) => line.trim().split(/\s+/));
  return rows
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent, , ...name]) => ({ pid: +pid, parent: +parent, name: name.join(' ') }));
}

/** Every process under this one: `{pid, name}`. */
export function descendantsOf(pid, all = processes()) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

export function stillRunning(earlier) {
  const now = processes();
  return earlier.filter(({ pid, name }) => now.some((process) => process.pid === pid && process.name === name));
}
