// What a server and its children use, from /proc. Linux only.
import { readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from './table.js';

const TICKS_PER_S = 100;

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The fields of proc_pid_stat(5), from the third on. */
const statOf = (pid) => read(pid, 'stat').split(') ').at(-1).split(' ').map(Number);

/** Each child of the server whose command line holds the mark, as a list of it and all its descendants. */
export function childTrees(serverPid, mark = '') {
  const pids = readdirSync('/proc').filter(Number).map(Number);
  const parents = new Map(pids.map((pid) => [pid, statOf(pid)[1]]));
  const childrenOf = (parent) => pids.filter((pid) => parents.get(pid) === parent);
  const treeOf = (pid) => [pid, ...childrenOf(pid).flatMap(treeOf)];
  return childrenOf(serverPid)
    .filter((pid) => read(pid, 'cmdline').includes(mark))
    .map(treeOf);
}

/** The proportional set size, which splits each shared page among those that share it. */
export function pssMb(pids) {
  return sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(read(pid, 'smaps_rollup'))?.[1] ?? 0))) / 1024;
}

export function cpuSeconds(pids) {
  return sum(pids.flatMap((pid) => statOf(pid).slice(11, 13))) / TICKS_PER_S;
}

/** Without PGlite's, which keeps each table and index open once it has used it. */
export function descriptorsOf(pid, dataDir) {
  const tables = join(realpathSync(dataDir), 'db/');
  const isCounted = (name) => {
    try {
      return !readlinkSync(`/proc/${pid}/fd/${name}`).startsWith(tables);
    } catch {
      return false;
    }
  };
  return readdirSync(`/proc/${pid}/fd`).filter(isCounted).length;
}

/** Of each computer that a server has started, with its jail. */
export function browserPssMb(serverPid, mark = '--headless') {
  return childTrees(serverPid, mark).map(pssMb);
}
