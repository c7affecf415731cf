import type { Clock } from '../../base/clock.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { TokenUse } from '../../protocol/result.ts';
import type { RunContext } from '../run-context.ts';
import { classifyFailure, type Failure } from './failure.ts';
import type { Model, ModelReply, ModelRequest } from './model.ts';
import { TokenBudget, type TokenLimit } from './token-budget.ts';

const MAX_ATTEMPTS = 5;
const MAX_TIMEOUTS = 2;
const FIRST_BACKOFF_MS = 500;
/** The hirer pays for the wait, so a longer one ends the run. */
const MAX_RETRY_AFTER_MS = 60_000;

export const REQUEST_DEFAULTS = { maxOutputTokens: 8192, providerOptions: { openai: { store: false } } };

/** The model and the log are told this once a provider has refused a request that held a picture. */
export const NO_PICTURES = {
  forModel: 'Screenshots cannot be shown to you. Work from the text.',
  notice: 'The model took no screenshot, so it goes on with text alone.',
};

interface ClientSettings {
  clock: Clock;
  stepTimeoutMs: number;
  tokenBudget: TokenLimit | undefined;
}

type Answer = { reply: ModelReply } | { failure: Failure };

/** Sends every request of one brain, with its budget, timeout and retries, and counts the tokens. */
export class ModelClient {
  readonly usage: TokenUse = { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0 };
  readonly #model: Model;
  readonly #settings: ClientSettings;
  readonly #budget: TokenBudget | undefined;

  constructor(model: Model, settings: ClientSettings) {
    this.#model = model;
    this.#settings = settings;
    this.#budget = model.metered && settings.tokenBudget ? new TokenBudget(settings.tokenBudget) : undefined;
  }

  /**
   * Sends the request that `build` returns. If it fails, `adapt` may change what `build` will return, and says whether
   * it did. Throws `model_failed` once there is nothing left to try.
   */
  async ask(
    run: RunContext,
    build: () => ModelRequest,
    adapt: (failure: Failure, request: ModelRequest) => boolean,
  ): Promise<ModelReply> {
    for (;;) {
      const request = build();
      const answer = await this.#send(request, run);
      if ('reply' in answer) return answer.reply;
      if (!adapt(answer.failure, request))
        throw new AgentComputerError('model_failed', this.#describeFailure(answer.failure));
    }
  }

  /** Sends one request, and sends it again after a failure that may pass. */
  async #send(request: ModelRequest, run: RunContext): Promise<Answer> {
    const { clock, stepTimeoutMs } = this.#settings;
    let timeouts = 0;
    for (let attempt = 1; ; attempt++) {
      await this.#waitForBudget(run);
      const timeout = AbortSignal.timeout(stepTimeoutMs);
      let failure: Failure;
      try {
        const abortSignal = AbortSignal.any([run.signal, timeout]);
        const reply = await this.#model.generate({ ...request, abortSignal });
        this.#count(request, reply);
        // Anthropic reports a full context in a reply that it cuts short, and not as an error.
        if (reply.finishReason.raw !== 'model_context_window_exceeded') return { reply };
        return { failure: { kind: 'too_long', reason: 'its context is full' } };
      } catch (error) {
        run.signal.throwIfAborted();
        failure = classifyFailure(error, clock.now());
      }
      if (timeout.aborted) {
        const kind = ++timeouts < MAX_TIMEOUTS ? 'passing' : 'final';
        failure = { kind, reason: `no answer within ${stepTimeoutMs / 1000} s` };
      }
      if (failure.kind !== 'passing' || attempt === MAX_ATTEMPTS) return { failure };

      const delayMs = failure.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (1 + Math.random() / 4);
      const seconds = Math.ceil(delayMs / 1000);
      if (delayMs > MAX_RETRY_AFTER_MS) {
        return { failure: { kind: 'final', reason: `try again in ${seconds} s (${failure.reason})` } };
      }
      run.log('notice', `${this.#describeFailure(failure)} Trying again in ${seconds} s.`);
      await clock.sleep(delayMs, run.signal);
    }
  }

  #describeFailure({ reason }: Failure): string {
    return `The model ${this.#model.id} failed: ${clip(this.#model.redact(reason), 400).replace(/\.$/, '')}.`;
  }

  async #waitForBudget(run: RunContext): Promise<void> {
    const { clock } = this.#settings;
    const delayMs = this.#budget?.delayMs(clock.now()) ?? 0;
    if (delayMs === 0) return;
    run.log('notice', `This minute's model tokens are spent. Waiting ${Math.ceil(delayMs / 1000)} s for more.`);
    await clock.sleep(delayMs, run.signal);
  }

  #count(request: ModelRequest, { usage, content }: ModelReply): void {
    const used: TokenUse = {
      inputTokens: clampTokens(usage.inputTokens.total),
      outputTokens: clampTokens(usage.outputTokens.total),
      cachedInputTokens: clampTokens(usage.inputTokens.cacheRead),
    };
    this.usage.inputTokens += used.inputTokens;
    this.usage.outputTokens += used.outputTokens;
    this.usage.cachedInputTokens += used.cachedInputTokens;
    // A server that reports no usage must not escape the budget.
    const inputTokens = used.inputTokens || JSON.stringify([request.prompt, request.tools, content]).length / 4;
    this.#budget?.spend({ ...used, inputTokens }, this.#settings.clock.now());
  }
}

function clampTokens(reported: number | undefined): number {
  return Math.min(Math.max(0, Math.round(reported ?? 0)), 1e9);
}
