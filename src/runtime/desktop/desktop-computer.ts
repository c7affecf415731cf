import { systemClock } from '../../protocol/clock.ts';
import type { Computer, ComputerEnd } from '../../protocol/computer.ts';
import type { Isolation } from '../../protocol/computer-settings.ts';
import { AgentComputerError, messageOf } from '../../protocol/errors.ts';
import type { Logger } from '../../protocol/logger.ts';
import { ComputerEvents, endedError } from '../computer-events.ts';
import { GatedControl } from '../gate/gated-control.ts';
import type { MemoryWatch } from '../jail/memory-watch.ts';
import { ignore } from '../waiting.ts';
import type { Desktop, Engagement } from './desktop.ts';

export interface DesktopParts extends Omit<Engagement, 'events'> {
  desktop: Desktop;
  isolation: Isolation;
  memory: MemoryWatch;
  logger: Logger;
}

/** Makes an unused desktop one session's computer. */
export async function assembleDesktop(parts: DesktopParts): Promise<Computer> {
  const { desktop, isolation, memory, logger, ...engagement } = parts;
  const { vault } = engagement;
  const events = new ComputerEvents(vault, logger);
  const engaged = await desktop.engage({ ...engagement, events });
  const { surface, screen, files = engagement.files } = engaged;
  const control = new GatedControl({ surface, files, vault, clock: systemClock, emit: (event) => events.emit(event) });

  let reportEnd: (end: ComputerEnd) => void = ignore;
  const ended = new Promise<ComputerEnd>((resolve) => {
    reportEnd = resolve;
  });
  const warn = (words: string) => (error: unknown) => logger.warn({ error: vault.scrub(messageOf(error)) }, words);
  let closing: Promise<void> | undefined;
  const end = (how: ComputerEnd): Promise<void> => {
    closing ??= (async () => {
      control.close(endedError(how));
      stopWatching();
      reportEnd(how);
      await engaged.finish?.().catch(warn("A desktop's last changes to its files were not saved."));
      events.close();
      await desktop.close().catch(warn("A computer's folder was left behind."));
    })();
    return closing;
  };
  const overLimit = `The desktop used more than its ${memory.limitMb} MB of memory, and was closed.`;
  const stopWatching = desktop.pid
    ? memory.watch(desktop.pid, () => end({ reason: 'resource_limit', message: overLimit }))
    : ignore;
  desktop.exited.then((message) => end({ reason: 'lost', message }));

  return {
    tier: 'desktop',
    isolation,
    screen,
    control,
    ended,
    onEvent: (listener) => events.listen(listener),
    onFrame: (listener) => (closing ? ignore : engaged.onFrame(events.contained(listener))),
    exportStorage: () => Promise.reject(new AgentComputerError('invalid_request', 'A desktop has no profile to save.')),
    close: () => end({ reason: 'closed' }),
  };
}
