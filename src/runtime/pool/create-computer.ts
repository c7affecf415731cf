import { systemClock } from '../../base/clock.ts';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { deferred, within } from '../../base/waiting.ts';
import type { Computer, ComputerEnd } from '../../ports/computer.ts';
import type { StorageState } from '../../protocol/storage-state.ts';
import { failure } from '../browser/interruption.ts';
import { ComputerEvents } from '../gate/computer-events.ts';
import { GatedControl } from '../gate/gated-control.ts';
import type { ResourceUse } from '../sandbox/limits/limits.ts';
import type { AttachOptions, RuntimeContext, UnusedComputer } from './computer-source.ts';

const EXPORT_MS = 30_000;
/** A computer that is over a limit may save its files, unless its memory grows by this much meanwhile. */
const GROWTH_WHILE_SAVING = 1.25;

/** Turns an unused browser or desktop into one session's computer, behind the gate and within the limits. */
export async function createComputer(
  { tier, isolation }: Pick<Computer, 'tier' | 'isolation'>,
  unused: UnusedComputer,
  session: Omit<AttachOptions, 'events' | 'policy' | 'proxies' | 'documents'>,
  { policy, proxies, watch, logger, documents }: RuntimeContext,
): Promise<Computer> {
  const { vault } = session;
  const events = new ComputerEvents(vault, logger);
  const attached = await unused.attach({ ...session, policy, proxies, events, documents });
  const { surface, screen, cdp, files = session.files, exportStorage, patience = 1 } = attached;
  const emit = events.emit.bind(events);
  const control = new GatedControl({
    surface,
    files,
    documents,
    vault,
    clock: systemClock,
    cdp,
    privacy: events.privacy,
    emit,
  });

  const ended = deferred<ComputerEnd>();
  const warn = (words: string) => (error: unknown) => logger.warn({ error: vault.scrub(messageOf(error)) }, words);
  let closing: Promise<void> | undefined;
  const end = (how: ComputerEnd): Promise<void> => {
    closing ??= (async () => {
      control.close(endedError(how));
      ended.resolve(how);
      await attached.finish?.().catch(warn("A computer's last changes to its files were not saved."));
      stopWatching?.();
      events.close();
      await unused.close().catch(warn("A computer's folder was left behind."));
    })();
    return closing;
  };

  let firstMemoryMb: number | undefined;
  const onExcess = (limit: string, { memoryMb }: ResourceUse): void => {
    firstMemoryMb ??= memoryMb;
    end({ reason: 'resource_limit', message: `The ${tier} used more than its ${limit}, and was closed.` });
    if (memoryMb > firstMemoryMb * GROWTH_WHILE_SAVING) unused.close().catch(ignoreError('closing a computer'));
  };
  const stopWatching = unused.footprint && watch.watch(unused.footprint, onExcess);
  unused.exited.then((loss) => end({ reason: 'lost', ...loss }));

  const exportMutex = new Mutex();
  async function exportOnce(): Promise<StorageState> {
    if (!exportStorage)
      throw new AgentComputerError('invalid_request', `This ${tier} started with no storage, so it has none to save.`);
    const exported =
      !closing && (await within(exportStorage(), EXPORT_MS * patience).catch(ignoreError('exporting storage')));
    if (exported) return exported.value;
    throw closing ? endedError(await ended.promise) : failure(`The ${tier}'s storage could not be read.`);
  }

  return {
    tier,
    isolation,
    screen,
    control,
    ended: ended.promise,
    onEvent: (listener) => events.listen(listener),
    onFrame: (listener) => (closing ? () => {} : attached.onFrame(events.guardListener(listener))),
    exportStorage: () => exportMutex.run(exportOnce),
    close: () => end({ reason: 'closed' }),
  };
}

function endedError(how: ComputerEnd): AgentComputerError {
  const message = how.reason === 'closed' ? 'This computer has been closed.' : how.message;
  return new AgentComputerError('session_ended', message);
}
