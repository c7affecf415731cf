import { readdirSync, readFileSync } from 'node:fs';

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The proportional set size, in MB, of each computer that a server has started, with its jail. Linux only. */
export function browserPssMb(serverPid, mark = '--headless') {
  const pids = readdirSync('/proc').filter(Number).map(Number);
  const parents = new Map(pids.map((pid) => [pid, Number(/^PPid:\s+(\d+)/m.exec(read(pid, 'status'))?.[1])]));
  const childrenOf = (parent) => pids.filter((pid) => parents.get(pid) === parent);
  const treeKb = (pid) =>
    childrenOf(pid).reduce(
      (sum, child) => sum + treeKb(child),
      Number(/^Pss:\s+(\d+)/m.exec(read(pid, 'smaps_rollup'))?.[1] ?? 0),
    );
  const browsers = childrenOf(serverPid).filter((pid) => read(pid, 'cmdline').includes(mark));
  return browsers.map((pid) => treeKb(pid) / 1024);
}
