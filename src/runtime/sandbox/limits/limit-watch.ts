import { messageOf } from '../../../base/errors.ts';
import type { Logger } from '../../../base/logger.ts';
import { SHARED_MEMORY } from '../jail/jail-arguments.ts';
import { giveWayToServer, isCrowd } from './crowding.ts';
import { bytesInFolders, bytesInMounts } from './file-use.ts';
import { CpuWindow, findExceededLimit, type Limits, MB, type ResourceUse } from './limits.ts';
import { type MemoryReadings, type ProcessUse, readProcessTrees } from './process-trees.ts';

/** On macOS, one reading of memory takes most of a second. */
const CHECK_MS = process.platform === 'darwin' ? 10_000 : 2000;

/** Where a computer's use of this machine is measured. */
export interface Footprint {
  pid: number;
  /** The in-memory mounts of the computer's jail. It is empty if there is no jail. */
  mounts: string[];
  /** The folders on disk that the computer can fill, such as its downloads. */
  folders: string[];
}

interface Watched {
  footprint: Footprint;
  cpu: CpuWindow;
  givesWay?: boolean;
  onExcess(limit: string, use: ResourceUse): void;
}

/** Enforces the computers' resource limits, with one read of the process table for all of them. */
export class LimitWatch {
  readonly limits: Limits;
  readonly #logger: Logger;
  readonly #watched = new Set<Watched>();
  readonly #readings: MemoryReadings = new Map();
  #timer: NodeJS.Timeout | undefined;
  #isChecking = false;

  constructor(limits: Limits, logger: Logger) {
    this.limits = limits;
    this.#logger = logger;
  }

  /** Calls back, with a phrase for the limit, at every check that finds one exceeded. Returns a function to stop. */
  watch(footprint: Footprint, onExcess: Watched['onExcess']): () => void {
    const watched = { footprint, cpu: new CpuWindow(), onExcess };
    this.#watched.add(watched);
    this.#timer ??= setInterval(() => this.#check(), CHECK_MS).unref();
    return () => {
      this.#watched.delete(watched);
      if (this.#watched.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    };
  }

  async #check(): Promise<void> {
    if (this.#isChecking) return;
    this.#isChecking = true;
    try {
      const all = [...this.#watched];
      const trees = await readProcessTrees(
        all.map(({ footprint }) => footprint.pid),
        this.#readings,
      );
      await Promise.all(all.map((watched, index) => this.#enforce(watched, trees[index] ?? [])));
    } catch (error) {
      this.#logger.warn({ error: messageOf(error) }, "The computers' use of this machine could not be read.");
    } finally {
      this.#isChecking = false;
    }
  }

  async #enforce(watched: Watched, tree: ProcessUse[]): Promise<void> {
    // A jail's first process is bubblewrap's child, in a session of its own.
    const inside = tree[1]?.pid;
    if (inside && isCrowd(this.#watched.size)) watched.givesWay ||= await giveWayToServer(inside);
    const use = await measureUse(watched, tree);
    const limit = findExceededLimit(use, this.limits);
    if (limit && this.#watched.has(watched)) watched.onExcess(limit, use);
  }
}

async function measureUse({ footprint: { mounts, folders }, cpu }: Watched, tree: ProcessUse[]): Promise<ResourceUse> {
  const total = (key: keyof ProcessUse): number => tree.reduce((sum, member) => sum + member[key], 0);
  const cpuS = cpu.add(performance.now(), total('cpuS'));
  // bubblewrap stays outside, and its one child is the jail's first process.
  const inside = mounts.length > 0 ? tree[1]?.pid : undefined;
  const files = inside ? await bytesInMounts(inside, mounts) : 0;
  const shared = inside ? await bytesInMounts(inside, [SHARED_MEMORY]) : 0;
  return {
    memoryMb: (total('memoryKb') * 1024 + files + shared) / MB,
    cpuS,
    tasks: total('threads'),
    diskMb: (files + (await bytesInFolders(folders))) / MB,
  };
}
