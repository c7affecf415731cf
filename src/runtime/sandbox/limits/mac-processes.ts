import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const KB_IN = { B: 1 / 1024, K: 1, M: 1024, G: 1024 ** 2, T: 1024 ** 3 };

async function read(program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { env: { LC_ALL: 'C' }, timeout: 20_000 })).stdout;
}

/** Lists every process, with no figure for its memory yet. */
export async function readPs() {
  const rows = (await read('/bin/ps', ['-axo', 'pid=,ppid=,time='])).trim().split('\n');
  return rows.map((row) => {
    const [pid = 0, parent = -1, ...time] = row
      .trim()
      .split(/[\s:]+/)
      .map(Number);
    return { pid, parent, threads: 1, cpuS: time.reduce((sum, part) => sum * 60 + part, 0), memoryKb: 0 };
  });
}

/**
 * Reads each process's physical footprint in KB, which is what Activity Monitor shows. The resident size that `ps`
 * gives would count the browser's own code once for each of its processes, and leave compressed memory out.
 */
export async function readMacFootprints(): Promise<Map<number, number>> {
  // -F and -R leave out the costly statistics on frameworks and memory maps.
  return parseTop(await read('/usr/bin/top', ['-l', '1', '-s', '0', '-F', '-R', '-stats', 'pid,mem']));
}

/** A star marks a 32-bit process, and a sign after a size says that it has just changed. */
export function parseTop(output: string): Map<number, number> {
  const rows = output.matchAll(/^ *(\d+)[*-]? +([\d.]+)([BKMGT])[+-]? *$/gm);
  return new Map(
    [...rows].map(([, pid, size, unit]) => [Number(pid), Number(size) * KB_IN[unit as keyof typeof KB_IN]]),
  );
}
