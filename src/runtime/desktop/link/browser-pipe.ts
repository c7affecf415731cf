import { Readable, Writable } from 'node:stream';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { silentLogger } from '../../../base/logger.ts';
import { MAX_PROFILE_BYTES } from '../../../protocol/storage-state.ts';
import { CdpConnection } from '../../browser/cdp/connection.ts';
import type { Guest } from './guest.ts';

const FOR_EVER = { timeoutMs: Number.POSITIVE_INFINITY };
const CHUNK_BYTES = 1024 * 1024;
/** The largest honest message holds one origin's databases. The desktop's user could send an endless one. */
const MAX_MESSAGE_BYTES = 4 * MAX_PROFILE_BYTES;

/** Starts the desktop's browser with no window, and connects to its DevTools pipe. `onGone` is told if that ends. */
export async function openBrowserPipe(guest: Guest, onGone: () => void, signal: AbortSignal): Promise<CdpConnection> {
  const { value: id } = await guest.ask('keepBrowser', {}, { signal });

  async function* receive(): AsyncGenerator<Buffer> {
    for (let unfinished = 0; unfinished <= MAX_MESSAGE_BYTES; ) {
      const { body } = await guest.ask('receive', { id }, FOR_EVER);
      if (body.length === 0) return;
      const end = body.lastIndexOf(0);
      unfinished = end === -1 ? unfinished + body.length : body.length - end;
      yield body;
    }
  }

  async function send(bytes: Buffer): Promise<void> {
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
      await guest.ask('send', { id }, { ...FOR_EVER, body: bytes.subarray(start, start + CHUNK_BYTES) });
  }

  const output = new Writable({ write: (bytes, _encoding, done) => void send(bytes).then(() => done(), done) });
  const input = Readable.from(receive()).once('close', onGone);
  return new CdpConnection(output, input, silentLogger, ignoreError("reading a desktop's browser"));
}
