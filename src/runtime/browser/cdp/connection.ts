import { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { ProtocolMapping } from 'devtools-protocol/types/protocol-mapping.js';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { Logger } from '../../../base/logger.ts';
import { createCdpTrace } from './trace.ts';

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;

const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

interface Message {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}

interface Call {
  sessionId: string | undefined;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

type Relay = (method: string, params: unknown, call: Omit<Call, 'sessionId'>) => void;

/** The browser refused a command, or its target went away. It never holds the command's parameters. */
export class CdpError extends Error {
  override readonly name = 'CdpError';
}

export class CdpSession {
  onEvery: ((name: string, event: unknown) => void) | undefined;
  readonly #events = new EventEmitter();
  readonly #relay: Relay;

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  send<Method extends keyof Commands>(
    method: Method,
    ...params: Commands[Method]['paramsType']
  ): Promise<Commands[Method]['returnType']> {
    return this.#call(method, params[0]) as Promise<Commands[Method]['returnType']>;
  }

  /** Like `send`, but it calls back synchronously, so the answer keeps its order among the events. */
  request<Method extends keyof Commands>(
    method: Method,
    params: Commands[Method]['paramsType'][0],
    resolve: (result: Commands[Method]['returnType']) => void,
    reject: Call['reject'],
  ): void {
    this.#relay(method, params, { resolve, reject });
  }

  /** Sends a command whose answer does not matter. */
  post<Method extends keyof Commands>(method: Method, ...params: Commands[Method]['paramsType']): void {
    this.#call(method, params[0]).catch(ignoreError('sending a CDP command'));
  }

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name][0]) => void): () => void {
    this.#events.on(name, listener);
    return () => this.#events.off(name, listener);
  }

  dispatch(name: string, event: unknown): void {
    this.#events.emit(name, event);
    this.onEvery?.(name, event);
  }

  #call(method: string, params: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => this.#relay(method, params, { resolve, reject }));
  }
}

/** The DevTools protocol over Chromium's pipe: JSON messages, each ended by a NUL byte. */
export class CdpConnection {
  readonly browser: CdpSession = this.#newSession(undefined);
  readonly #sessions = new Map<string, CdpSession>();
  readonly #calls = new Map<number, { call: Call; traceEnd?: (errorCode?: number | 'closed') => void }>();
  readonly #output: Writable;
  readonly #trace: ReturnType<typeof createCdpTrace>;
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #lastId = 0;
  #isClosed = false;

  constructor(output: Writable, input: Readable, logger: Logger, onFault: (error: unknown) => void) {
    this.#output = output;
    this.#trace = createCdpTrace(logger);
    output.on('error', ignoreError('writing to a browser'));
    input.on('error', ignoreError('reading from a browser'));
    input.on('close', () => this.#close());
    input.on('data', (chunk: Buffer) => {
      try {
        this.#receive(chunk);
      } catch (error) {
        input.destroy();
        onFault(error);
      }
    });
  }

  session(id: string): CdpSession {
    const session = this.#sessions.get(id) ?? this.#newSession(id);
    this.#sessions.set(id, session);
    return session;
  }

  /** Sends a command, and calls back synchronously, so the answer keeps its order among the events. */
  relay(method: string, params: unknown, call: Call): void {
    const { sessionId } = call;
    if (this.#isClosed || (sessionId && !this.#sessions.has(sessionId))) {
      call.reject(new CdpError('The target is closed.'));
      return;
    }
    const id = ++this.#lastId;
    this.#output.write(`${JSON.stringify({ id, sessionId, method, params })}\0`);
    this.#calls.set(id, { call, traceEnd: this.#trace?.command(method, sessionId) });
  }

  #newSession(sessionId: string | undefined): CdpSession {
    return new CdpSession((method, params, call) => this.relay(method, params, { ...call, sessionId }));
  }

  #receive(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(0); end !== -1; end = chunk.indexOf(0, start)) {
      const bytes = Buffer.concat([...this.#unfinished, chunk.subarray(start, end)]);
      this.#unfinished = [];
      this.#unfinishedBytes = 0;
      start = end + 1;
      this.#handle(JSON.parse(bytes.toString()));
    }
    this.#unfinished.push(chunk.subarray(start));
    this.#unfinishedBytes += chunk.length - start;
    if (this.#unfinishedBytes > MAX_MESSAGE_BYTES) throw new CdpError('The browser sent a message that is too large.');
  }

  #handle({ id, sessionId, method, params, result, error }: Message): void {
    if (id !== undefined) {
      const { call, traceEnd } = this.#calls.get(id) ?? {};
      this.#calls.delete(id);
      traceEnd?.(error?.code);
      if (error) call?.reject(new CdpError(error.message));
      else call?.resolve(result);
      return;
    }
    if (!method) return;
    this.#trace?.event(method, sessionId);
    const session = sessionId ? this.#sessions.get(sessionId) : this.browser;
    session?.dispatch(method, params);
    if (method === 'Target.detachedFromTarget') this.drop((params as { sessionId: string }).sessionId);
  }

  /** Fails the pending commands of one session, which is then forgotten, or else those of every session. */
  drop(sessionId: string | undefined): void {
    if (sessionId) this.#sessions.delete(sessionId);
    for (const [id, { call, traceEnd }] of this.#calls) {
      if (sessionId && call.sessionId !== sessionId) continue;
      this.#calls.delete(id);
      traceEnd?.('closed');
      call.reject(new CdpError('The target is closed.'));
    }
  }

  #close(): void {
    this.#isClosed = true;
    this.drop(undefined);
  }
}
