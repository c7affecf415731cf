import { connect } from 'node:net';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { Notifier } from '../../../base/notifier.ts';
import { sleepOrAbort } from '../../../base/waiting.ts';
import type { Guest } from './guest.ts';

/** Further connections wait in the guest's own backlog. */
const MAX_CONNECTIONS = 128;
const RETRY_MS = 500;
const FOR_EVER = { timeoutMs: Number.POSITIVE_INFINITY };

/** Counts what leaves the desktop, which tells whether an action sent a request. */
export interface Traffic {
  bytesSent: number;
}

/** Relays the guest's connections to the egress proxy until the signal aborts. Each buffers one chunk each way. */
export async function runTunnel(
  guest: Guest,
  proxySocket: string,
  traffic: Traffic,
  signal: AbortSignal,
): Promise<void> {
  const changes = new Notifier();
  let open = 0;
  while (!signal.aborted) {
    while (open >= MAX_CONNECTIONS && !signal.aborted) await changes.nextOrAbort(signal);
    const accepted = await guest
      .ask('accept', {}, { ...FOR_EVER, signal })
      .catch(ignoreError('accepting a connection'));
    if (!accepted) {
      await sleepOrAbort(RETRY_MS, signal);
      continue;
    }
    open++;
    relay(guest, accepted.value, proxySocket, traffic).then(() => {
      open--;
      changes.notifyAll();
    });
  }
}

async function relay(guest: Guest, id: number, proxySocket: string, traffic: Traffic): Promise<void> {
  const socket = connect(proxySocket).on('error', ignoreError('connecting to the proxy'));
  const outward = async (): Promise<void> => {
    for (;;) {
      const { body } = await guest.ask('receive', { id }, FOR_EVER);
      if (body.length === 0) return void socket.end();
      traffic.bytesSent += body.length;
      if (await new Promise((resolve) => socket.write(body, resolve))) return;
    }
  };
  const inward = async (): Promise<void> => {
    for await (const body of socket) await guest.ask('send', { id }, { ...FOR_EVER, body });
  };
  const sending = outward().catch(() => socket.destroy());
  await inward().catch(ignoreError('relaying to a desktop'));
  socket.destroy();
  await Promise.all([guest.ask('hangUp', { id }).catch(ignoreError('hanging up')), sending]);
}
