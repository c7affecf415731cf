import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import { withTimeout } from '../../../base/waiting.ts';
import { boundedBytes } from '../../../guard/bounded-bytes.ts';
import { failure } from '../../browser/interruption.ts';

const ANSWER_MS = 20_000;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;

export interface CuaOptions {
  url: string;
  containerName?: string | undefined;
  apiKey?: string | undefined;
}

const Outcome = z.looseObject({ success: z.boolean(), error: z.unknown().optional() });

const tooLarge = (): Error => new Error('its answer is too large');

/** Talks to a cua computer-server. That is another machine, so its answers are validated. */
export class CuaClient {
  readonly #url: URL;
  readonly #headers: Record<string, string>;

  constructor({ url, containerName, apiKey }: CuaOptions) {
    this.#url = new URL('cmd', url.replace(/\/?$/, '/'));
    this.#headers = {
      'Content-Type': 'application/json',
      ...(containerName && { 'X-Container-Name': containerName }),
      ...(apiKey && { 'X-API-Key': apiKey }),
    };
  }

  /** Throws `action_failed`. Give input no signal: it arrives once it is sent, and a takeover must wait for that. */
  async send(command: string, params: object = {}, signal?: AbortSignal): Promise<unknown> {
    try {
      const request = { method: 'POST', headers: this.#headers, body: JSON.stringify({ command, params }) };
      const deadline = withTimeout(ANSWER_MS, signal);
      const response = await fetch(this.#url, { ...request, redirect: 'error', signal: deadline });
      const text = String(await boundedBytes(response.body, MAX_ANSWER_BYTES, tooLarge));
      if (!response.ok) throw new Error(`it answered ${response.status}, ${text.slice(0, 200)}`);
      const outcome = Outcome.parse(JSON.parse(text.replace(/^data:/, '')));
      if (!outcome.success) throw new Error(String(outcome.error).slice(0, 300));
      return outcome;
    } catch (error) {
      signal?.throwIfAborted();
      throw failure(`The cua server could not do ${command}: ${messageOf((error as Error).cause ?? error)}`);
    }
  }

  async ask<Answer>(
    answer: z.ZodType<Answer>,
    command: string,
    params?: object,
    signal?: AbortSignal,
  ): Promise<Answer> {
    const parsed = answer.safeParse(await this.send(command, params, signal));
    if (parsed.success) return parsed.data;
    throw failure(`The cua server's answer to ${command} is not what this version reads.`);
  }
}
