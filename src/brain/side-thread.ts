import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { ignoreError } from '../base/ignored-errors.ts';

const TIME_LIMIT_MS = 3000;

/**
 * Runs one of our scripts on another thread, because a user's pattern or schema may never finish. The script sees
 * `input` and returns the function to time. Resolves with undefined if that runs out of time, stack or memory.
 */
export async function runOnSideThread<Value>(
  script: string,
  input: unknown,
  signal: AbortSignal,
): Promise<{ value: Value } | undefined> {
  const source = `
    const { parentPort, workerData: input } = process.getBuiltinModule('node:worker_threads');
    const job = (() => { ${script} })();
    const vm = process.getBuiltinModule('node:vm');
    parentPort.postMessage(vm.runInNewContext('job()', { job }, { timeout: ${TIME_LIMIT_MS} }));`;
  const worker = new Worker(source, {
    eval: true,
    execArgv: [],
    workerData: input,
    resourceLimits: { maxOldGenerationSizeMb: 128 },
  });
  worker.on('error', ignoreError("running a user's pattern or schema"));
  try {
    const [value] = await once(worker, 'message', { signal });
    return { value };
  } catch {
    signal.throwIfAborted();
    return undefined;
  } finally {
    await worker.terminate();
  }
}
