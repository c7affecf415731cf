import { ignoreError } from '../../../base/ignored-errors.ts';

const HEARTBEAT_MS = 5000;
const MISSED_HEARTBEATS = 6;

/**
 * Pings a computer, and calls `onSilence` when too many pings in a row go unanswered. It counts pings and not time, so
 * that a machine that was asleep does not lose its computers. Returns a function that stops watching.
 */
export function watchHeartbeat(ping: () => Promise<unknown>, onSilence: () => void, patience = 1): () => void {
  let unanswered = 0;
  const timer = setInterval(() => {
    if (++unanswered > MISSED_HEARTBEATS * patience) onSilence();
    ping().then(() => {
      unanswered = 0;
    }, ignoreError('pinging a computer'));
  }, HEARTBEAT_MS).unref();
  return () => clearInterval(timer);
}
