import type { WebSocket } from 'ws';
import { AgentComputerError } from '../../../base/errors.ts';
import { parseInput } from '../../../protocol/fields.ts';
import { InputHello, type InputReply, InputRequest } from '../../../protocol/input.ts';
import { parseJsonBody } from '../../http/body.ts';
import { InputQueue, MAX_QUEUED } from './input-queue.ts';
import { type PersonLink, toProblem } from './person-link.ts';

export const MAX_MESSAGE_BYTES = 1024 * 1024;
const HELLO_MS = 10_000;
const PING_MS = 5000;
const MISSED_PINGS = 3;
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;
const POLICY_VIOLATION = 1008;

export interface Line {
  reply(reply: InputReply): void;
  /** Tells the client why, and closes the socket. */
  refuse(error: unknown): void;
  closed: AbortSignal;
}

/** Speaks the input protocol on one socket. `admit` checks the first message, and throws to refuse it. */
export function serveInput(socket: WebSocket, admit: (hello: InputHello, line: Line) => Promise<PersonLink>): void {
  const closing = new AbortController();
  let admitting: Promise<PersonLink | undefined> | undefined;
  const queue = new InputQueue(async (request) => (await admitting)?.handle(request));

  function reply(message: InputReply): void {
    if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.terminate();
    else socket.send(JSON.stringify(message));
  }

  function refuse(error: unknown): undefined {
    const problem = toProblem(error);
    reply({ type: 'problem', problem });
    socket.close(POLICY_VIOLATION, problem.error);
    closing.abort();
    // Waiting input is dropped here, although it is still delivered when the person closes the socket.
    queue.clear();
  }

  async function greet(text: string): Promise<PersonLink> {
    const hello = parseInput(InputHello, parseJsonBody(text));
    const link = await admit(hello, { reply, refuse, closed: closing.signal });
    reply({ type: 'ready' });
    if (hello.fence) link.resume(hello.fence);
    return link;
  }

  function receive(text: string): void {
    if (closing.signal.aborted) return;
    if (!admitting) {
      clearTimeout(helloTimer);
      admitting = greet(text).catch(refuse);
      return;
    }
    try {
      if (queue.add(parseInput(InputRequest, parseJsonBody(text)))) return;
      refuse(new AgentComputerError('rate_limited', `${MAX_QUEUED} inputs are waiting for the computer.`));
    } catch (error) {
      reply({ type: 'problem', problem: toProblem(error) });
    }
  }

  const helloTimer = setTimeout(() => {
    refuse(new AgentComputerError('unauthorized', `Send {"token": ...} within ${HELLO_MS / 1000} s.`));
  }, HELLO_MS);
  let unanswered = 0;
  const pinger = setInterval(() => (++unanswered > MISSED_PINGS ? socket.terminate() : socket.ping()), PING_MS);
  socket.on('pong', async () => {
    unanswered = 0;
    if (!closing.signal.aborted) (await admitting)?.renew();
  });
  socket.on('message', (data) => receive(String(data)));
  socket.on('error', () => socket.terminate());
  socket.on('close', async () => {
    clearTimeout(helloTimer);
    clearInterval(pinger);
    closing.abort();
    await queue.idle();
    (await admitting)?.close();
  });
}
