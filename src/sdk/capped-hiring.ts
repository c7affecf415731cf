// Only a client with a cap loads this module, which keeps the SDK small for the pages that just watch and drive.
import { toDecimal } from '../base/amounts.ts';
import { DEFAULT_AGENT_ID, HIRE_DEFAULTS } from '../protocol/defaults.ts';
import type { HireInput } from '../protocol/hire.ts';
import { findPrice } from '../protocol/pricing.ts';
import type { HiredSession } from '../protocol/session.ts';
import { Budget, type Share } from './budget.ts';
import type { ClientOptions, StartOptions } from './client-options.ts';
import type { Connection } from './connection.ts';
import { parseMicros } from './dollars.ts';
import { ApiError } from './errors.ts';
import { Payer } from './payer.ts';
import { SessionHandle } from './session.ts';
import { type Signer, signWithClient, signWithFetch } from './signer.ts';
import type { Terms } from './terms.ts';

const budgets = new WeakMap<object, Budget>();

/** Hires under one client's total cap, and pays over x402 if the client can sign. */
export class CappedHiring {
  readonly #connection: Connection;
  readonly #budget: Budget;
  readonly #sign: Signer | undefined;
  readonly #onPaymentError: ClientOptions['onPaymentError'];

  constructor(connection: Connection, cap: bigint, options: ClientOptions) {
    const { x402Client, payingFetch, onPaymentError, capHolder = this } = options;
    this.#connection = connection;
    this.#budget = budgets.get(capHolder) ?? new Budget(cap);
    budgets.set(capHolder, this.#budget);
    this.#sign = x402Client ? signWithClient(x402Client) : payingFetch && signWithFetch(payingFetch);
    this.#onPaymentError = onPaymentError;
  }

  async hire(request: HireInput, options?: StartOptions): Promise<HiredSession> {
    const { prepayMinutes = HIRE_DEFAULTS.prepayMinutes } = request;
    const { terms, minuteMs } = await this.#readListing(request, options);
    const share = terms.price === 0n ? undefined : await this.#takeShare(request, terms.price, minuteMs);
    const sign = request.payWith === 'wallet' ? undefined : this.#sign;
    const payer = share && sign && new Payer(sign, terms, share);
    const json = {
      ...request,
      ...(share && { maxSpendUsd: toDecimal(share.price * BigInt(share.minutes)) }),
      ...(payer && { payWith: 'x402' as const }),
    };
    const send = (call?: StartOptions) => this.#connection.call('POST /api/sessions', { ...call, json });
    const hired = await (payer ? payer.payForHire(send, prepayMinutes, options) : send(options)).catch((error) => {
      // With no clear refusal a managed wallet's hire may have gone through, so its share stays taken.
      const isUnclear =
        options?.signal?.aborted || ['unreachable', 'internal', 'chain_unavailable'].includes(error?.code);
      if (share && (payer || !isUnclear)) share.minutes = share.signed;
      throw error;
    });

    const connection = this.#connection.as(hired.token);
    if (share) share.paidMinutes = (server) => paidMinutesOf(server.as(hired.token), hired.id, prepayMinutes);
    if (payer?.canSign(1)) payAsDue(connection, hired.id, payer).catch((error) => this.#onPaymentError?.(error));
    return hired;
  }

  async #readListing(request: HireInput, options?: StartOptions): Promise<{ terms: Terms; minuteMs: number }> {
    const { agentId = DEFAULT_AGENT_ID, tier = HIRE_DEFAULTS.tier, network } = request;
    const asset = request.asset ? String(request.asset).toUpperCase().replace('$', '') : undefined;
    const [agent, { minuteMs, testMoney }] = await Promise.all([
      this.#connection.call('GET /api/agents/:id', { ...options, id: agentId }),
      this.#connection.call('GET /api/server', options),
    ]);
    const { usd = 0, offers = [] } = findPrice(agent.prices[tier], request) ?? {};
    return { terms: { price: parseMicros('price', usd), offers, testMoney, asset, network }, minuteMs };
  }

  /** Sets aside the most that a hire could cost. */
  #takeShare(request: HireInput, price: bigint, minuteMs: number): Promise<Share> {
    const { prepayMinutes = HIRE_DEFAULTS.prepayMinutes, maxDurationS = HIRE_DEFAULTS.maxDurationS } = request;
    const { maxSpendUsd } = request;
    const byTime = Math.max(prepayMinutes, Math.ceil((maxDurationS * 1000) / minuteMs));
    const bySpend = maxSpendUsd === undefined ? byTime : Number(parseMicros('maxSpendUsd', maxSpendUsd) / price);
    if (bySpend < prepayMinutes) {
      throw new ApiError({
        code: 'session_cap_exceeded',
        message: `maxSpendUsd does not cover the first payment, at $${toDecimal(price)} a minute.`,
      });
    }
    return this.#budget.take(this.#connection, price, prepayMinutes, Math.min(byTime, bySpend));
  }
}

async function payAsDue(connection: Connection, id: string, payer: Payer): Promise<void> {
  for await (const event of new SessionHandle(connection, id).events()) {
    if (event.kind !== 'payment' || event.state !== 'due') continue;
    const minute = { id, n: String(event.minute) };
    await payer.payForMinute((call) => connection.call('POST /api/sessions/:id/minutes/:n', { ...call, ...minute }));
  }
}

async function paidMinutesOf(connection: Connection, id: string, prepaid: number): Promise<number | undefined> {
  const session = new SessionHandle(connection, id);
  if (!(await session.info()).endedAt) return undefined;
  const { length } = (await session.receipt()).payments;
  return length && prepaid + length - 1;
}
