import { AsyncLocalStorage } from 'node:async_hooks';

/** Whether the server is one of our commands, or a part of somebody's own program. */
export type ProcessOwner = 'command' | 'host';

export interface RejectionWatch {
  /** Runs work as the server's own, with everything that it starts. */
  within<Value>(work: () => Value): Value;
  close(): void;
}

type Report = (reason: unknown) => void;

// A process has one listener for all of its servers, so this state belongs to the module.
const reportHere = new AsyncLocalStorage<Report>();
const hosted = new Set<Report>();

function onRejection(reason: unknown): void {
  const report = reportHere.getStore();
  if (report) report(reason);
  else if (process.listenerCount('unhandledRejection') === 1) giveBack(reason);
}

/** Rejects again with no listener, so that Node does what the host program would have got without us. */
function giveBack(reason: unknown): void {
  process.off('unhandledRejection', onRejection);
  Promise.reject(reason);
  setImmediate(listen);
}

function listen(): void {
  process.off('unhandledRejection', onRejection);
  if (hosted.size > 0) process.on('unhandledRejection', onRejection);
}

/**
 * Reports a promise that is rejected with no handler, where Node would end the process and every session in it. A
 * command reports them all. Inside another program only those of the server's own work are taken: hiding that
 * program's bugs is not ours to do.
 */
export function watchRejections(owner: ProcessOwner, report: Report): RejectionWatch {
  if (owner === 'command') {
    process.on('unhandledRejection', report);
    // The listener stays until the process ends, because what was closed may still reject.
    return { within: (work) => work(), close() {} };
  }
  hosted.add(report);
  listen();
  return {
    within: (work) => reportHere.run(report, work),
    close() {
      hosted.delete(report);
      listen();
    },
  };
}
