import type { Logger } from '../../../base/logger.ts';

/** A screencast sends and acknowledges up to 30 frames a second, which would bury everything else. */
const UNTRACED = new Set(['Page.screencastFrame', 'Page.screencastFrameAck']);

/**
 * Logs one connection's commands and events at the debug level. It is never given parameters, results or error
 * messages, because they hold typed text, cookies and addresses.
 */
export interface CdpTrace {
  /** Returns a function to call when the command ends, with its error code if it failed. */
  command(method: string, cdpSession?: string): (errorCode?: number | 'closed') => void;
  event(method: string, cdpSession?: string): void;
}

/** Returns undefined unless the logger is at the debug level, so that a connection then does no work for the trace. */
export function createCdpTrace(logger: Logger): CdpTrace | undefined {
  if (!logger.isLevelEnabled?.('debug')) return undefined;
  return {
    command(method, cdpSession = 'browser') {
      const startedAt = performance.now();
      return (errorCode) => {
        const ms = Math.round(performance.now() - startedAt);
        if (!UNTRACED.has(method)) logger.debug({ method, cdpSession, ms, errorCode }, 'CDP command');
      };
    },
    event(method, cdpSession = 'browser') {
      if (!UNTRACED.has(method)) logger.debug({ method, cdpSession }, 'CDP event');
    },
  };
}
