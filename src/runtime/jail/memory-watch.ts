import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { ignore } from '../waiting.ts';

const CHECK_MS = 2000;

interface ProcessUse {
  pid: number;
  parent: number;
  kb: number;
}

/** Watches the memory of whole process trees, with one look at the process table for all of them. */
export class MemoryWatch {
  readonly limitMb: number;
  readonly #watched = new Map<number, () => void>();
  #timer: NodeJS.Timeout | undefined;

  constructor(limitMb: number) {
    this.limitMb = limitMb;
  }

  /** Returns the way to stop watching. */
  watch(pid: number, onExcess: () => void): () => void {
    this.#watched.set(pid, onExcess);
    this.#timer ??= setInterval(() => this.#check().catch(ignore), CHECK_MS).unref();
    return () => {
      this.#watched.delete(pid);
      if (this.#watched.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    };
  }

  async #check(): Promise<void> {
    const table = await (process.platform === 'linux' ? readProc() : readPs());
    for (const [pid, onExcess] of this.#watched) {
      if (treeKb(table, pid) > this.limitMb * 1024) onExcess();
    }
  }
}

function treeKb(table: ProcessUse[], pid: number): number {
  const own = table.find((row) => row.pid === pid)?.kb ?? 0;
  return table.filter((row) => row.parent === pid).reduce((sum, child) => sum + treeKb(table, child.pid), own);
}

/** Counts what a process has made, and not the program's own pages, which all browsers share. */
async function readProc(): Promise<ProcessUse[]> {
  const table: ProcessUse[] = [];
  for (const name of await readdir('/proc')) {
    const status = /^\d+$/.test(name) ? await readFile(`/proc/${name}/status`, 'latin1').catch(ignore) : undefined;
    if (!status) continue;
    const field = (key: string): number => Number(new RegExp(`^${key}:\\s+(\\d+)`, 'm').exec(status)?.[1] ?? 0);
    table.push({
      pid: Number(name),
      parent: field('PPid'),
      kb: field('RssAnon') + field('RssShmem') + field('VmSwap'),
    });
  }
  return table;
}

async function readPs(): Promise<ProcessUse[]> {
  const { stdout } = await promisify(execFile)('/bin/ps', ['-axo', 'pid=,ppid=,rss=']);
  return stdout.split('\n').map((row) => {
    const [pid = 0, parent = -1, kb = 0] = row.trim().split(/\s+/).map(Number);
    return { pid, parent, kb };
  });
}
