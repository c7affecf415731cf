import { messageOf } from '../base/errors.ts';
import { nameNetwork, THREE_MINT } from '../protocol/tokens.ts';
import type { Share } from './budget.ts';
import type { StartOptions } from './client-options.ts';
import { backOff, createIdempotencyKey } from './connection.ts';
import { ApiError, type Challenge, isClientError, PaymentRequiredError } from './errors.ts';
import type { Signer } from './signer.ts';
import { keepFairOffers, type Terms } from './terms.ts';

/** With the backoff, this is about 20 seconds. */
const HIRE_RETRIES = 8;
/** This is about five minutes, which is longer than a server holds a session for a node. */
const MINUTE_RETRIES = 64;

type Send<Answer> = (options: StartOptions & { payment?: string | undefined }) => Promise<Answer>;

/** A wallet for one network cannot sign while the server offers only the other. */
function explainUnsigned(cause: unknown, { accepts }: Challenge, outages: unknown): ApiError {
  const offers = accepts.map(
    ({ asset, network }) => `${asset === THREE_MINT ? '$THREE' : 'USDC'} on ${nameNetwork(network)}`,
  );
  const isOutage = Array.isArray(outages);
  // The x402 client follows its reason with the whole challenge in JSON.
  const why = isOutage ? outages.join(' ') : `It says: ${messageOf(cause).split(/\s*[{\n]/)[0]}`;
  const message = `Nothing was signed: the wallet cannot pay ${offers.join(' or ')}. ${why}`;
  return new ApiError({ code: isOutage ? 'chain_unavailable' : 'payment_required', message, cause });
}

/** Pays for one session, within its share. */
export class Payer {
  readonly #sign: Signer;
  readonly #terms: Terms;
  readonly #share: Share;

  constructor(sign: Signer, terms: Terms, share: Share) {
    this.#sign = sign;
    this.#terms = terms;
    this.#share = share;
  }

  canSign(minutes: number): boolean {
    return this.#share.signed + minutes <= this.#share.minutes;
  }

  payForHire<Answer>(send: Send<Answer>, minutes: number, options?: StartOptions): Promise<Answer> {
    const isRetried = ({ code }: ApiError, failures: number) => code === 'chain_unavailable' && failures < HIRE_RETRIES;
    return this.#pay(send, minutes, isRetried, options);
  }

  async payForMinute(send: Send<unknown>): Promise<void> {
    await this.#pay(send, 1, (error, failures) => !isClientError(error) && failures < MINUTE_RETRIES);
  }

  /** A retry sends the same payment, and another is signed only if that one has expired in the wait. */
  async #pay<Answer>(
    send: Send<Answer>,
    minutes: number,
    isRetried: (error: ApiError, failures: number) => boolean,
    { signal, idempotencyKey = createIdempotencyKey() }: StartOptions = {},
  ): Promise<Answer> {
    let payment: string | undefined;
    let hasJustSigned = false;
    for (let failures = 0; ; ) {
      try {
        return await send({ signal, idempotencyKey, payment });
      } catch (error) {
        if (error instanceof PaymentRequiredError && !hasJustSigned && error.code !== 'insufficient_funds') {
          payment = await this.#signFor(error, minutes);
          hasJustSigned = true;
          continue;
        }
        if (!(error instanceof ApiError && isRetried(error, failures))) throw error;
        await backOff(++failures, signal);
        hasJustSigned = false;
      }
    }
  }

  /** Whoever holds a signature can spend it, so it counts against the cap whatever the server says became of it. */
  async #signFor({ challenge, detail }: PaymentRequiredError, minutes: number): Promise<string> {
    const fair = keepFairOffers(challenge, this.#terms, minutes);
    if (!this.canSign(minutes)) {
      const message = "Nothing was signed: this session has used its share of the client's total cap.";
      throw new ApiError({ code: 'session_cap_exceeded', message });
    }
    this.#share.signed += minutes;
    return this.#sign(fair).catch((error) => {
      this.#share.signed -= minutes;
      throw error?.code ? error : explainUnsigned(error, fair, detail?.outages);
    });
  }
}
