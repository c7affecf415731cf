import { closeSync, openSync, readSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { readMacFootprints, readPs } from './mac-processes.ts';

/** Linux reports processor time in ticks of this rate, whatever its own clock rate is. */
const TICKS_PER_S = 100;
const READS_PER_YIELD = 50;
const MAX_FILE_BYTES = 16 * 1024;

export interface ProcessUse {
  pid: number;
  parent: number;
  threads: number;
  /** The process's own time, plus that of the exited children that it has waited for. */
  cpuS: number;
  memoryKb: number;
}

/** The last reading of each process's memory, with the line of `stat` that it had then. */
export type MemoryReadings = Map<number, { stat: string | undefined; memoryKb: number }>;

/**
 * Returns each root with all its descendants, parents first, from one read of the process table. Most processes are
 * asleep, so with `readings` the memory of one whose `stat` has not changed is not read again.
 */
export async function readProcessTrees(roots: number[], readings: MemoryReadings = new Map()): Promise<ProcessUse[][]> {
  if (process.platform !== 'linux') return readMacTrees(roots);
  const read = createProcReader();
  const table: ProcessUse[] = [];
  const stats = new Map<number, string>();
  for (const name of await readdir('/proc')) {
    const stat = /^\d+$/.test(name) && (await read(`/proc/${name}/stat`));
    if (!stat) continue;
    table.push(parseStat(stat));
    stats.set(Number(name), stat);
  }
  const trees = treesOf(table, roots);
  for (const pid of readings.keys()) if (!stats.has(pid)) readings.delete(pid);
  for (const member of trees.flat()) {
    const [stat, last] = [stats.get(member.pid), readings.get(member.pid)];
    member.memoryKb = last && last.stat === stat ? last.memoryKb : memoryKbIn(await read(`/proc/${member.pid}/status`));
    readings.set(member.pid, { stat, memoryKb: member.memoryKb });
  }
  return trees;
}

async function readMacTrees(roots: number[]): Promise<ProcessUse[][]> {
  const trees = treesOf(await readPs(), roots);
  const footprints = await readMacFootprints();
  for (const member of trees.flat()) member.memoryKb = footprints.get(member.pid) ?? 0;
  return trees;
}

function treesOf(table: ProcessUse[], roots: number[]): ProcessUse[][] {
  const children = new Map<number, ProcessUse[]>(table.map(({ pid }) => [pid, []]));
  for (const row of table) children.get(row.parent)?.push(row);
  return roots.map((root) => {
    const tree = new Set(table.filter(({ pid }) => pid === root));
    for (const { pid } of tree) for (const child of children.get(pid) ?? []) tree.add(child);
    return [...tree];
  });
}

/** A process chooses its own name, so the fields are counted from the last bracket. See proc_pid_stat(5). */
export function parseStat(stat: string): ProcessUse {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): number => Number(fields[number - 3]);
  const ticks = field(14) + field(15) + field(16) + field(17);
  const pid = Number.parseInt(stat, 10);
  return { pid, parent: field(4), threads: field(20), cpuS: ticks / TICKS_PER_S, memoryKb: 0 };
}

/** Counts the memory that a process has allocated, and not the program's own pages, which all browsers share. */
export function memoryKbIn(status: string): number {
  const lines = status.matchAll(/\n(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/g);
  return [...lines].reduce((sum, [, kb]) => sum + Number(kb), 0);
}

/** Reads /proc synchronously, because the thread pool costs more than the read, and yields after each short batch. */
function createProcReader(): (path: string) => Promise<string> {
  const buffer = Buffer.allocUnsafe(MAX_FILE_BYTES);
  let reads = 0;
  return async (path) => {
    if (++reads % READS_PER_YIELD === 0) await yieldToEventLoop();
    let file: number | undefined;
    try {
      file = openSync(path, 'r');
      return buffer.toString('latin1', 0, readSync(file, buffer));
    } catch {
      // The process has just exited.
      return '';
    } finally {
      if (file !== undefined) closeSync(file);
    }
  };
}
