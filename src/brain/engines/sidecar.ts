import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { AgentComputerError } from '../../protocol/errors.ts';
import { untilAborted } from '../../protocol/waiting.ts';
import type { Engine } from './engine.ts';
import type { Assignment, Message, Reply } from './messages.ts';

const MAX_MESSAGE_CHARS = 16_000_000;
/** The engines' own timeouts are off, as they would count the wait for the model. This one does not. */
const MAX_SILENCE_MS = 180_000;

export interface Sidecar {
  /** The next message. Once there can be none, a `crashed` that says why. */
  next(): Promise<Message>;
  send(reply: Reply): void;
  /** Resolves when the process and its folder are gone. */
  close(): Promise<void>;
}

/**
 * Starts an engine with none of the server's environment, in an empty folder that is also its home. It is killed when
 * the signal aborts. If the server dies, its socket closes, and then a sidecar removes that folder and exits.
 */
export async function startSidecar(engine: Engine, assignment: Assignment, signal: AbortSignal): Promise<Sidecar> {
  const folder = await mkdtemp(join(tmpdir(), 'agent-computer-engine-'));
  const child = spawn(engine.command, engine.args, {
    cwd: folder,
    env: { HOME: folder, TMPDIR: folder, LANG: 'C.UTF-8' },
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    // Ctrl-C in the server's terminal must end the session as a shutdown, and not as a crash of its engine.
    detached: true,
  });
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error: NodeJS.ErrnoException) => resolve(`it could not be run (${error.code})`));
    child.on('exit', (code, killedBy) => resolve(`its process ended with ${killedBy ?? `code ${code}`}`));
  });
  const kill = (): boolean => child.kill('SIGKILL');
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();

  const socket = child.stdio[3] as Duplex;
  socket.on('error', kill);
  const send = (message: Assignment | Reply): boolean => socket.write(`${JSON.stringify(message)}\n`);
  const lines = linesOf(socket.setEncoding('utf8'));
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
      kill();
      await ended;
      socket.destroy();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string> {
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
