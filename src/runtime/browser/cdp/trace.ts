import type { Logger } from '../../../base/logger.ts';

/** A screencast sends and acknowledges up to 30 frames a second, which would bury everything else. */
const UNTRACED = new Set(['Page.screencastFrame', 'Page.screencastFrameAck']);

/**
 * Logs one connection's commands and events, and returns undefined unless the logger is at the debug level. It is never
 * given parameters, results or error messages, because they hold typed text, cookies and addresses.
 */
export function createCdpTrace(logger: Logger) {
  if (!logger.isLevelEnabled?.('debug')) return undefined;
  return {
    /** Returns a function to call when the command ends, with its error code if it failed. */
    command(method: string, cdpSession = 'browser') {
      const startedAt = performance.now();
      return (errorCode?: number | 'closed') => {
        const ms = Math.round(performance.now() - startedAt);
        if (!UNTRACED.has(method)) logger.debug({ method, cdpSession, ms, errorCode }, 'CDP command');
      };
    },
    event(method: string, cdpSession = 'browser') {
      if (!UNTRACED.has(method)) logger.debug({ method, cdpSession }, 'CDP event');
    },
  };
}
