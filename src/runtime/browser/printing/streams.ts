import { AgentComputerError } from '../../../base/errors.ts';
import { boundedBytes } from '../../../guard/bounded-bytes.ts';
import { MAX_FILE_BYTES } from '../../../protocol/file.ts';
import type { CdpSession } from '../cdp/connection.ts';

const CHUNK_BYTES = 1024 * 1024;

/** Reads one of the browser's streams to its end, and closes it. */
export function readStream(session: CdpSession, handle: string): Promise<Uint8Array> {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let isOver = false; !isOver; ) {
      const { data, base64Encoded, eof } = await session.send('IO.read', { handle, size: CHUNK_BYTES });
      yield Buffer.from(data, base64Encoded ? 'base64' : 'utf8');
      isOver = eof;
    }
  }
  const tooLarge = () => new AgentComputerError('too_large', `a file may be at most ${MAX_FILE_BYTES / 2 ** 20} MB`);
  return boundedBytes(chunks(), MAX_FILE_BYTES, tooLarge).finally(() => session.post('IO.close', { handle }));
}
