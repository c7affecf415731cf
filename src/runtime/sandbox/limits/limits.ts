import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { parseInput } from '../../../protocol/fields.ts';

export const MB = 1024 * 1024;
const CPU_WINDOW_MS = 60_000;

const Limits = z.object({
  /** A jail's files are in memory, and count toward this limit. */
  memoryLimitMb: z.number().positive().default(2048),
  /** Processor seconds in any minute. The default grows with the cores, because pages are drawn on all of them. */
  cpuLimitS: z
    .number()
    .positive()
    .default(() => Math.max(110, 40 * availableParallelism())),
  /** Threads count toward this limit too. */
  processLimit: z.int().positive().default(2048),
  /** The default leaves space beside a session's 1 GB of files. */
  diskLimitMb: z.number().positive().default(1536),
});
export type Limits = z.infer<typeof Limits>;
/** What one computer may use. One that passes a limit ends with `resource_limit`. */
export type LimitOptions = z.input<typeof Limits>;

export interface ResourceUse {
  memoryMb: number;
  /** Processor seconds in the last minute. */
  cpuS: number;
  tasks: number;
  diskMb: number;
}

/** Throws `invalid_request`. */
export function parseLimits(options: LimitOptions): Limits {
  return parseInput(Limits, options);
}

/** Returns the hard limit that the kernel enforces. It lies above our limit, so that a check can see ours exceeded. */
export function ceilingOf(limit: number): number {
  return Math.ceil(limit * 1.25);
}

/** Returns a phrase for the limit that is exceeded. Disk comes before memory, because a jail's files count as both. */
export function findExceededLimit(use: ResourceUse, limits: Limits): string | undefined {
  if (use.diskMb > limits.diskLimitMb) return `${limits.diskLimitMb} MB of disk`;
  if (use.tasks > limits.processLimit) return `${limits.processLimit} processes and threads`;
  if (use.memoryMb > limits.memoryLimitMb) return `${limits.memoryLimitMb} MB of memory`;
  if (use.cpuS > limits.cpuLimitS) return `${limits.cpuLimitS} seconds of CPU in a minute`;
  return undefined;
}

/** Turns readings of all the processor time that a computer has used into its use in the last minute. */
export class CpuWindow {
  #readings: { atMs: number; totalS: number }[] = [];
  #highestS = 0;

  add(atMs: number, totalS: number): number {
    // A process that exits during a check is missing from that total, and its time must not count as new in the next.
    this.#highestS = Math.max(this.#highestS, totalS);
    this.#readings = this.#readings.filter((reading) => atMs - reading.atMs <= CPU_WINDOW_MS);
    this.#readings.push({ atMs, totalS: this.#highestS });
    return this.#highestS - (this.#readings[0]?.totalS ?? 0);
  }
}
