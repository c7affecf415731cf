import type { Clock } from '../../base/clock.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { TokenUse } from '../../protocol/result.ts';
import type { RunContext } from '../run-context.ts';
import { Dialect } from './dialect.ts';
import { classifyFailure, type Failure } from './failure.ts';
import type { Model, ModelReply, ModelRequest } from './model.ts';
import { OVERLOAD_PATIENCE_MS, Retries } from './retries.ts';
import type { TokenBudget } from './token-budget.ts';

const MAX_TIMEOUTS = 2;
const MAX_REASON_CHARS = 600;

/** The model and the log are told this once a provider has refused a request that held a picture. */
export const NO_PICTURES = {
  forModel: 'Screenshots cannot be shown to you. Work from the text.',
  notice: 'The model took no screenshot, so it goes on with text alone.',
};

interface ClientSettings {
  clock: Clock;
  stepTimeoutMs: number;
  budget: TokenBudget | undefined;
  /** How long an overload is ridden out. With 0, no failure is waited for. */
  patienceMs?: number;
}

type Asker = Pick<RunContext, 'signal' | 'log' | 'excuseWait'>;
type Answer = { reply: ModelReply } | { failure: Failure };

/** Sends every request of one brain, with its budget, timeout and retries, and counts the tokens. */
export class ModelClient {
  readonly usage: TokenUse = { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0 };
  readonly #model: Model;
  readonly #settings: ClientSettings;
  readonly #budget: TokenBudget | undefined;
  readonly #dialect: Dialect;
  #hasAnswered = false;

  constructor(model: Model, settings: ClientSettings) {
    this.#model = model;
    this.#settings = settings;
    this.#dialect = new Dialect(model);
    this.#budget = model.metered ? settings.budget : undefined;
  }

  /**
   * Sends the request that `build` returns. If it fails, `adapt` may change what `build` will return, and says whether
   * it did. Throws `model_failed` once there is nothing left to try.
   */
  async ask(
    run: Asker,
    build: () => ModelRequest,
    adapt: (failure: Failure, request: ModelRequest) => boolean,
  ): Promise<ModelReply> {
    for (;;) {
      const request = build();
      const answer = await this.#send(request, run);
      if ('reply' in answer) {
        logReasoning(answer.reply, run);
        return answer.reply;
      }
      if (!adapt(answer.failure, request))
        throw new AgentComputerError('model_failed', this.#describeFailure(answer.failure));
    }
  }

  /** Sends one request, and sends it again after a failure that may pass. */
  async #send(request: ModelRequest, run: Asker): Promise<Answer> {
    const { clock, stepTimeoutMs, patienceMs = OVERLOAD_PATIENCE_MS } = this.#settings;
    const retries = new Retries(patienceMs);
    let timeouts = 0;
    for (;;) {
      await this.#waitForBudget(run);
      const sentAt = clock.now();
      const timeout = AbortSignal.timeout(stepTimeoutMs);
      const answer = await this.#sendOnce(request, run, timeout);
      if ('reply' in answer) return answer;
      let { failure } = answer;
      if (timeout.aborted) {
        const kind = ++timeouts < MAX_TIMEOUTS ? 'passing' : 'final';
        failure = { kind, reason: `no answer within ${stepTimeoutMs / 1000} s` };
      } else if (failure.kind === 'unreachable' && this.#hasAnswered) failure = { ...failure, kind: 'overloaded' };
      else if (this.#dialect.learn(failure, request)) continue;

      const delayMs = retries.plan(failure, clock.now());
      if (typeof delayMs !== 'number') return { failure: delayMs };
      // A hirer can make a model slow or make it garble its calls, so only an overload is excused.
      const isExcusable = failure.kind === 'overloaded' && this.#model.metered;
      const isExcused = isExcusable && run.excuseWait?.(sentAt, clock.now() + delayMs);
      const plan = `Trying again in ${Math.ceil(delayMs / 1000)} s.${isExcused ? ' The wait is not billed.' : ''}`;
      run.log('notice', `${this.#describeFailure(failure)} ${plan}`);
      await clock.sleep(delayMs, run.signal);
    }
  }

  async #sendOnce(request: ModelRequest, run: Asker, timeout: AbortSignal): Promise<Answer> {
    try {
      const abortSignal = AbortSignal.any([run.signal, timeout]);
      const reply = await this.#model.generate({ ...this.#dialect.fit(request), abortSignal });
      this.#hasAnswered = true;
      this.#count(request, reply);
      // Anthropic reports a full context in a reply that it cuts short, and not as an error.
      if (reply.finishReason.raw !== 'model_context_window_exceeded') return { reply };
      return { failure: { kind: 'too_long', reason: 'its context is full' } };
    } catch (error) {
      run.signal.throwIfAborted();
      return { failure: classifyFailure(error, this.#settings.clock.now()) };
    }
  }

  #describeFailure({ reason }: Failure): string {
    const told = clip(this.#model.redact(reason), MAX_REASON_CHARS);
    return `The model ${this.#model.id} failed: ${told.replace(/\.$/, '')}.`;
  }

  async #waitForBudget(run: Asker): Promise<void> {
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

function logReasoning({ content }: ModelReply, run: Asker): void {
  const thought = content.flatMap((part) => (part.type === 'reasoning' && part.text.trim()) || []).join('\n\n');
  if (thought) run.log('thought', thought);
}

function clampTokens(reported: number | undefined): number {
  return Math.min(Math.max(0, Math.round(reported ?? 0)), 1e9);
}
