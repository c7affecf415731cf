import { once } from 'node:events';
import { AgentComputerError, ERROR_STATUS, hasCode } from '../../../base/errors.ts';
import type { RunContext } from '../../run-context.ts';

/** An engine's CDP endpoint, which is good until somebody takes over. */
export interface BrowserConnection {
  cdpUrl: string;
  /** Aborts at a takeover, and when the run is stopped. */
  lost: AbortSignal;
  /** Pings the browser's side, because an engine may notice a takeover before we do. */
  isHeld(): Promise<boolean>;
  close(): Promise<void>;
}

/**
 * A takeover disconnects every CDP client. An engine may reconnect by itself afterwards, and go on with a plan made for
 * a page that has changed, so an idle client of our own watches for it.
 */
export async function connectToBrowser({ driver, signal }: RunContext): Promise<BrowserConnection> {
  if (!driver.openCdp) {
    throw new AgentComputerError('invalid_request', 'This computer has no CDP endpoint. Use the default brain.');
  }
  const { WebSocket } = await import('ws');
  const loss = new AbortController();
  const lost = AbortSignal.any([signal, loss.signal]);
  const endpoint = await driver.openCdp(lost).catch((error: unknown) => {
    if (!hasCode(error, 'forbidden')) throw error;
    const remedy = 'An outside engine works over CDP, so it cannot go on. Use the default brain, or a saved profile.';
    throw new AgentComputerError('forbidden', `${error.detail?.reason} ${remedy}`);
  });
  const watcher = new WebSocket(endpoint.url);
  let status: number | undefined;
  watcher.on('unexpected-response', (_request, response) => {
    status = response.statusCode;
    watcher.terminate();
  });
  watcher.on('error', () => loss.abort()).on('close', () => loss.abort());
  const waitFor = (event: string): Promise<boolean> =>
    once(watcher, event, { signal: lost }).then(
      () => true,
      () => false,
    );
  const close = async (): Promise<void> => {
    watcher.terminate();
    await endpoint.close();
  };

  if (!(await waitFor('open')) && status !== undefined && status !== ERROR_STATUS.control_held) {
    await close();
    throw new AgentComputerError('action_failed', `The browser refused the engine's connection (HTTP ${status}).`);
  }
  return {
    cdpUrl: endpoint.url,
    lost,
    close,
    async isHeld() {
      if (watcher.readyState !== WebSocket.OPEN) return false;
      watcher.ping();
      return waitFor('pong');
    },
  };
}
