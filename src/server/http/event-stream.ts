import { setInterval as every } from 'node:timers/promises';
import type { Context } from 'hono';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import { z } from 'zod';
import type { Caller } from '../../accounts/caller.ts';
import type { SessionAcl } from '../../accounts/permissions.ts';
import { abortWhenResponseEnds } from '../../base/http/streaming.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Seq } from '../../protocol/api/route-spec.ts';
import { parseInput } from '../../protocol/fields.ts';
import { abortWhenAccessEnds } from './access.ts';
import type { Services } from './services.ts';

const PING_MS = 15_000;
const ResumeHeader = z.object({ 'last-event-id': Seq.optional() });

/** Returns the id after which a stream resumes. The header wins, because EventSource repeats the first URL. */
export function readResumePoint(c: Context, after: number): number {
  return parseInput(ResumeHeader, c.req.header())['last-event-id'] ?? after;
}

/** A response of server-sent events. It sends pings, and closes when the client leaves or loses its access. */
export class EventStream {
  readonly #c: Context;
  readonly #services: Services;
  readonly #closing: AbortController;
  readonly #lastSent = new Map<string, string>();
  #output: SSEStreamingApi | undefined;

  constructor(services: Services, { c, caller, record }: { c: Context; caller: Caller; record?: SessionAcl }) {
    this.#c = c;
    this.#services = services;
    this.#closing = abortWhenResponseEnds(c);
    abortWhenAccessEnds(services, this.#closing, caller, record);
  }

  /** Aborts when the stream closes, or when the request is refused before it opened. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  readonly close = (): void => this.#closing.abort();

  /** Starts the response, which ends when `serve` does. */
  open(serve: () => Promise<void>): Response {
    this.#c.header('X-Accel-Buffering', 'no');
    return streamSSE(this.#c, async (output) => {
      const cutOff = (): void => output.abort();
      this.#output = output;
      this.signal.addEventListener('abort', cutOff);
      output.onAbort(this.close);
      this.#sendPings().catch(ignoreError('pinging a stream'));
      // The client reconnects, and is then told of any lasting fault.
      await serve().catch((err) => this.signal.aborted || this.#services.logger.warn({ err }, 'a stream broke'));
      // An ordinary end must not drop the events that the client has yet to read.
      this.signal.removeEventListener('abort', cutOff);
      this.close();
    });
  }

  /** `data` may be JSON text. It is written directly, since JSON has no line break and a frame is too big to scan for one. */
  async send(event: string, data: object | string, id?: number): Promise<void> {
    if (this.signal.aborted) return;
    const json = typeof data === 'string' ? data : JSON.stringify(data);
    await this.#output?.write(`event: ${event}\ndata: ${json}\n${id === undefined ? '' : `id: ${id}\n`}\n`);
  }

  async sendIfChanged(event: string, data: object): Promise<void> {
    const json = JSON.stringify(data);
    if (json !== this.#lastSent.get(event)) await this.send(event, json);
    this.#lastSent.set(event, json);
  }

  async #sendPings(): Promise<void> {
    for await (const _ of every(PING_MS, undefined, { signal: this.signal })) await this.send('ping', {});
  }
}
