import { channel } from 'node:diagnostics_channel';

export interface IgnoredError {
  /** What was being done, such as "closing a tab". */
  during: string;
  error: unknown;
}

// A diagnostics channel lets the lowest layers report without each of them being handed a logger.
const ignoredErrors = channel('agent-computer:ignored-error');

/**
 * Returns a rejection handler for work whose failure is expected and changes nothing. The server logs the error at
 * the debug level.
 *
 * @example await tab.close().catch(ignoreError('closing a tab'));
 */
export function ignoreError(during: string): (error: unknown) => undefined {
  return (error) => {
    if (ignoredErrors.hasSubscribers) ignoredErrors.publish({ during, error } satisfies IgnoredError);
  };
}

/** Returns a function that stops listening. */
export function onIgnoredError(listener: (ignored: IgnoredError) => void): () => void {
  const onMessage = (message: unknown): void => listener(message as IgnoredError);
  ignoredErrors.subscribe(onMessage);
  return () => ignoredErrors.unsubscribe(onMessage);
}
