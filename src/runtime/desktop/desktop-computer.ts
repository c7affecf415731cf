import { systemClock } from '../../base/clock.ts';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Logger } from '../../base/logger.ts';
import { deferred } from '../../base/waiting.ts';
import type { Computer, ComputerEnd } from '../../ports/computer.ts';
import type { Isolation } from '../../protocol/computer-settings.ts';
import { ComputerEvents, endedError } from '../gate/computer-events.ts';
import { GatedControl } from '../gate/gated-control.ts';
import type { LimitWatch } from '../sandbox/limits/limit-watch.ts';
import type { ResourceUse } from '../sandbox/limits/limits.ts';
import type { AttachOptions, Desktop } from './desktop.ts';

/** A desktop that is over a limit may save its files, unless its memory grows by this much meanwhile. */
const GROWTH_WHILE_SAVING = 1.25;

export interface DesktopParts extends Omit<AttachOptions, 'events'> {
  desktop: Desktop;
  isolation: Isolation;
  watch: LimitWatch;
  logger: Logger;
}

/** Turns an unused desktop into one session's computer. */
export async function createDesktopComputer(parts: DesktopParts): Promise<Computer> {
  const { desktop, isolation, watch, logger, ...attachOptions } = parts;
  const { vault } = attachOptions;
  const events = new ComputerEvents(vault, logger);
  const attached = await desktop.attach({ ...attachOptions, events });
  const { surface, screen, files = attachOptions.files } = attached;
  const emit = events.emit.bind(events);
  const control = new GatedControl({ surface, files, vault, clock: systemClock, privacy: events.privacy, emit });

  const ended = deferred<ComputerEnd>();
  const warn = (words: string) => (error: unknown) => logger.warn({ error: vault.scrub(messageOf(error)) }, words);
  let closing: Promise<void> | undefined;
  const end = (how: ComputerEnd): Promise<void> => {
    closing ??= (async () => {
      control.close(endedError(how));
      ended.resolve(how);
      await attached.finish?.().catch(warn("A desktop's last changes to its files were not saved."));
      stopWatching?.();
      events.close();
      await desktop.close().catch(warn("A computer's folder was left behind."));
    })();
    return closing;
  };
  let firstExcess: ResourceUse | undefined;
  const onExcess = (limit: string, use: ResourceUse): void => {
    firstExcess ??= use;
    end({ reason: 'resource_limit', message: `The desktop used more than its ${limit}, and was closed.` });
    if (use.memoryMb > firstExcess.memoryMb * GROWTH_WHILE_SAVING)
      desktop.close().catch(ignoreError('closing a desktop'));
  };
  const stopWatching = desktop.footprint && watch.watch(desktop.footprint, onExcess);
  desktop.exited.then((loss) => end({ reason: 'lost', ...loss }));

  return {
    tier: 'desktop',
    isolation,
    screen,
    control,
    ended: ended.promise,
    onEvent: (listener) => events.listen(listener),
    onFrame: (listener) => (closing ? () => {} : attached.onFrame(events.guardListener(listener))),
    exportStorage: () => Promise.reject(new AgentComputerError('invalid_request', 'A desktop has no profile to save.')),
    close: () => end({ reason: 'closed' }),
  };
}
