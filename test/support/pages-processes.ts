import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

function rowOf(pid) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
    return `${pid} ${parent} ${state} ${readFileSync(`/proc/${pid}/cmdline`, 'utf8').replace(/[\0\n]/g, ' ')}`;
  } catch {
    return '';
  }
}

function livingProcesses() {
  const rows =
    process.platform === 'linux'
      ? readdirSync('/proc').filter(Number).map(rowOf)
      : execFileSync('ps', ['-axww', '-o', 'pid=,ppid=,stat=,command='], { encoding: 'utf8' }).split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => state && !state.startsWith('Z'))
    .map(([pid, parent, , ...command]) => ({ pid: Number(pid), parent: Number(parent), command: command.join(' ') }));
}

export function descendantsOf(pid, all = livingProcesses()) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

export function survivorsOf(processes) {
  return livingProcesses().filter(({ pid }) => processes.some((each) => each.pid === pid));
}
