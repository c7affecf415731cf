import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Notifier } from '../../../base/notifier.ts';
import { ignore } from '../../../base/waiting.ts';
import type { Guest } from './guest.ts';

/** Further connections wait in the guest's own backlog. */
const MAX_CONNECTIONS = 128;
const RETRY_MS = 500;
const FOR_EVER = { timeoutMs: Number.POSITIVE_INFINITY };

/** Relays the guest's connections to the egress proxy until the signal aborts. Each buffers one chunk each way. */
export async function runTunnel(guest: Guest, proxySocket: string, signal: AbortSignal): Promise<void> {
  const changes = new Notifier();
  let open = 0;
  while (!signal.aborted) {
    await changes.until(() => open < MAX_CONNECTIONS, Number.POSITIVE_INFINITY, signal).catch(ignore);
    const accepted = await guest.ask('accept', {}, { ...FOR_EVER, signal }).catch(ignore);
    if (!accepted) {
      await sleep(RETRY_MS, undefined, { signal }).catch(ignore);
      continue;
    }
    open++;
    carry(guest, accepted.value, proxySocket).then(() => {
      open--;
      changes.notifyAll();
    });
  }
}

async function carry(guest: Guest, id: number, proxySocket: string): Promise<void> {
  const socket = connect(proxySocket).on('error', ignore);
  const outward = async (): Promise<void> => {
    for (;;) {
      const { body } = await guest.ask('receive', { id }, FOR_EVER);
      if (body.length === 0) return void socket.end();
      if (await new Promise((resolve) => socket.write(body, resolve))) return;
    }
  };
  const inward = async (): Promise<void> => {
    for await (const body of socket) await guest.ask('send', { id }, { ...FOR_EVER, body });
  };
  const sending = outward().catch(() => socket.destroy());
  await inward().catch(ignore);
  socket.destroy();
  await Promise.all([guest.ask('hangUp', { id }).catch(ignore), sending]);
}
