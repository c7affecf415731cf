import { AgentComputerError } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { untilAborted } from '../../../base/waiting.ts';
import type { Engine } from './installed.ts';
import type { Assignment, Message, Reply } from './messages.ts';

const MAX_MESSAGE_CHARS = 16_000_000;
/** The engines' own timeouts are off, as they would count the wait for the model. This one does not. */
const MAX_SILENCE_MS = 180_000;

export interface Sidecar {
  /** Resolves with the next message. Once the engine is gone, that is a `crashed` message that says why. */
  next(): Promise<Message>;
  send(reply: Reply): void;
  close(): Promise<void>;
}

/** Starts an engine, which is killed when the signal aborts. */
export async function startSidecar(engine: Engine, assignment: Assignment, signal: AbortSignal): Promise<Sidecar> {
  const { socket, ended, close } = await engine.start(Number(new URL(assignment.cdpUrl).port));
  const kill = (): void => void close().catch(ignoreError('killing an engine'));
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();

  socket.on('error', kill);
  const send = (message: Assignment | Reply): boolean => socket.write(`${JSON.stringify(message)}\n`);
  const lines = readLines(socket.setEncoding('utf8'));
  send(assignment);

  return {
    send,
    async next() {
      const silence = AbortSignal.timeout(MAX_SILENCE_MS);
      try {
        const line = await untilAborted(lines.next(), silence);
        return line.done ? { type: 'crashed', error: await untilAborted(ended, silence) } : JSON.parse(line.value);
      } catch (error) {
        if (error instanceof AgentComputerError) return { type: 'crashed', error: error.message };
        if (silence.aborted) return { type: 'crashed', error: `it did nothing for ${MAX_SILENCE_MS / 1000} s` };
        kill();
        return { type: 'crashed', error: await ended };
      }
    },
    async close() {
      signal.removeEventListener('abort', kill);
      await close();
    },
  };
}

async function* readLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const [first = '', ...others] = chunk.split('\n');
    const lines = [unfinished + first, ...others];
    unfinished = lines.pop() ?? '';
    yield* lines;
    if (unfinished.length > MAX_MESSAGE_CHARS) {
      throw new AgentComputerError('too_large', `it sent a message of more than ${MAX_MESSAGE_CHARS} characters`);
    }
  }
}
