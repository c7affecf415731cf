import type { TokenUse } from '../../protocol/result.ts';

export interface TokenLimit {
  tokensPerMinute: number;
  minuteMs: number;
  /** How many input tokens cost as much as one that the model writes. The default is 5. */
  outputWeight?: number;
}

/** Providers charge about this much of the usual price for a cached token. */
const CACHED_WEIGHT = 0.1;

/** A request's size is known only afterwards, so an overdraft is carried into the following minutes. */
export class TokenBudget {
  readonly #limit: TokenLimit;
  #minuteStart: number | undefined;
  #spent = 0;

  constructor(limit: TokenLimit) {
    this.#limit = limit;
  }

  /** Returns how long the next request must wait. */
  delayMs(now: number): number {
    const minuteStart = this.#advance(now);
    const minutesOwed = Math.floor(this.#spent / this.#limit.tokensPerMinute);
    return minutesOwed === 0 ? 0 : minuteStart + minutesOwed * this.#limit.minuteMs - now;
  }

  spend({ inputTokens, outputTokens, cachedInputTokens }: TokenUse, now: number): void {
    this.#advance(now);
    const { outputWeight = 5 } = this.#limit;
    this.#spent += inputTokens - cachedInputTokens * (1 - CACHED_WEIGHT) + outputTokens * outputWeight;
  }

  #advance(now: number): number {
    const { minuteMs, tokensPerMinute } = this.#limit;
    this.#minuteStart ??= now;
    const minutes = Math.max(0, Math.floor((now - this.#minuteStart) / minuteMs));
    this.#minuteStart += minutes * minuteMs;
    this.#spent = Math.max(0, this.#spent - minutes * tokensPerMinute);
    return this.#minuteStart;
  }
}
