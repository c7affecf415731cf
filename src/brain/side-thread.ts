import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

const TIME_LIMIT_MS = 3000;

/**
 * Runs a script of ours on a user's pattern or schema, which may never finish, where it cannot stall the server.
 * The script sees `input`, may load what it needs, and returns the function to time. `undefined` means that it ran out
 * of time, stack or memory.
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
  worker.on('error', () => {});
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
