// Only a client with a cap loads this module, which keeps the SDK small for the pages that just watch and drive.
import { toDecimal } from '../base/amounts.ts';
import { DEFAULT_AGENT_ID, HIRE_DEFAULTS } from '../protocol/defaults.ts';
import type { HireInput } from '../protocol/hire.ts';
import type { Offer } from '../protocol/money.ts';
import { findPrice } from '../protocol/pricing.ts';
import type { HiredSession } from '../protocol/session.ts';
import { THREE_MINT } from '../protocol/tokens.ts';
import { Budget, type Share } from './budget.ts';
import type { ClientOptions, StartOptions } from './client-options.ts';
import type { Connection } from './connection.ts';
import { parseMicros } from './dollars.ts';
import { ApiError, isClientError } from './errors.ts';
import { Payer } from './payer.ts';
import { SessionHandle } from './session.ts';
import { type Signer, signWithClient, signWithFetch } from './signer.ts';
import type { Terms } from './terms.ts';

/** A paid session that this client hired. */
interface Hire {
  share: Share;
  /** The most minutes that its time limit allows. */
  mostMinutes: number;
  /** Answers the session's requests for payment, if this client pays them and is not doing so already. */
  keepPaying(): void;
}

const budgets = new WeakMap<object, Budget>();

/** Hires under one client's total cap, and pays over x402 if the client can sign. */
export class CappedHiring {
  readonly #connection: Connection;
  readonly #budget: Budget;
  readonly #sign: Signer | undefined;
  readonly #onPaymentError: (error: unknown) => void;
  readonly #hires = new Map<string, Hire>();

  constructor(connection: Connection, cap: bigint, options: ClientOptions) {
    const { x402Client, payingFetch, onPaymentError, capHolder = this } = options;
    this.#connection = connection;
    this.#budget = budgets.get(capHolder) ?? new Budget(cap);
    budgets.set(capHolder, this.#budget);
    this.#sign = x402Client ? signWithClient(x402Client) : payingFetch && signWithFetch(payingFetch);
    this.#onPaymentError = (error) => onPaymentError?.(error);
  }

  async hire(request: HireInput, options?: StartOptions): Promise<HiredSession> {
    const { prepayMinutes = HIRE_DEFAULTS.prepayMinutes, maxDurationS = HIRE_DEFAULTS.maxDurationS } = request;
    const { terms, minuteMs } = await this.#readListing(request, options);
    const mostMinutes = Math.max(prepayMinutes, Math.ceil((maxDurationS * 1000) / minuteMs));
    const share = terms.price === 0n ? undefined : await this.#takeShare(request, terms.price, mostMinutes);
    const sign = request.payWith === 'wallet' ? undefined : this.#sign;
    const payer = share && sign && new Payer(sign, terms, share);
    const json = {
      ...request,
      ...agreeToListing(request, terms),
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

    if (!share) return hired;
    share.paidMinutes = (server) => paidMinutesOf(server.as(hired.token), hired.id, prepayMinutes);
    let paying: Promise<void> | undefined;
    const keepPaying = (): void => {
      if (!payer?.canSign(1)) return;
      paying ??= payAsDue(this.#connection.as(hired.token), hired.id, payer, this.#onPaymentError)
        .catch(this.#onPaymentError)
        .finally(() => (paying = undefined));
    };
    this.#hires.set(hired.id, { share, mostMinutes, keepPaying });
    keepPaying();
    return hired;
  }

  /** Sets aside what a session's new cap needs, and returns the cap to send. Null takes all that is free. */
  async makeRoomForCap(id: string, maxSpendUsd: string | null): Promise<string> {
    const hire = this.#hires.get(id);
    if (!hire) {
      const message = 'Under maxTotalUsd, a client changes the caps only of the paid sessions that it hired.';
      throw new ApiError({ code: 'invalid_request', message });
    }
    const { share, mostMinutes } = hire;
    const asked = maxSpendUsd === null ? undefined : Number(parseMicros('maxSpendUsd', maxSpendUsd) / share.price);
    const most = Math.min(asked ?? mostMinutes, mostMinutes);
    await this.#budget.grow(this.#connection, share, asked === undefined ? 0 : most, most);
    hire.keepPaying();
    return toDecimal(share.price * BigInt(Math.min(share.minutes, most)));
  }

  async #readListing(request: HireInput, options?: StartOptions): Promise<{ terms: Terms; minuteMs: number }> {
    const { agentId = DEFAULT_AGENT_ID, tier = HIRE_DEFAULTS.tier, network } = request;
    const asset = request.asset ? String(request.asset).toUpperCase().replace('$', '') : undefined;
    const [agent, { minuteMs, testMoney }] = await Promise.all([
      this.#connection.call('GET /api/agents/:id', { ...options, id: agentId }),
      this.#connection.call('GET /api/server', options),
    ]);
    const { usd = 0, offers = [] } = findPrice(agent.prices[tier], request) ?? {};
    const price = parseMicros('price', usd);
    const agreed = offers.filter((offer) => isAgreed(offer, request));
    return { terms: { price, offers: agreed, testMoney, asset, network }, minuteMs };
  }

  /** Sets aside the most that a hire could cost. */
  #takeShare(request: HireInput, price: bigint, byTime: number): Promise<Share> {
    const { prepayMinutes = HIRE_DEFAULTS.prepayMinutes, maxSpendUsd } = request;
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

/** An honest server refuses a hire above the hirer's price, and this keeps any other from being paid. */
function isAgreed({ asset, amount }: Offer, request: HireInput): boolean {
  const field = asset === THREE_MINT ? 'maxPriceThree' : 'maxPriceUsd';
  const most = request[field];
  return /^\d+$/.test(amount) && (most === undefined || BigInt(amount) <= parseMicros(field, most));
}

/** The share was counted at the listed price, so the server must not charge more, whatever the hirer would allow. */
function agreeToListing(request: HireInput, terms: Terms): Pick<HireInput, 'maxPriceUsd' | 'maxPriceThree'> {
  const lower = (field: 'maxPriceUsd' | 'maxPriceThree', listed: bigint): string => {
    const given = request[field];
    return given !== undefined && parseMicros(field, given) < listed ? given : toDecimal(listed);
  };
  const three = terms.offers.find(({ symbol }) => symbol === 'THREE' && symbol === terms.asset);
  return {
    maxPriceUsd: lower('maxPriceUsd', terms.price),
    ...(three && { maxPriceThree: lower('maxPriceThree', BigInt(three.amount)) }),
  };
}

async function payAsDue(
  connection: Connection,
  id: string,
  payer: Payer,
  onRefusal: (error: unknown) => void,
): Promise<void> {
  for await (const event of new SessionHandle(connection, id).events()) {
    if (event.kind !== 'payment' || event.state !== 'due') continue;
    const minute = { id, n: String(event.minute) };
    try {
      await payer.payForMinute((call) => connection.call('POST /api/sessions/:id/minutes/:n', { ...call, ...minute }));
    } catch (error) {
      // A server that turns a payment down may ask again, as when a cap is raised or a payment has lapsed.
      if (!isClientError(error)) throw error;
      onRefusal(error);
    }
  }
}

async function paidMinutesOf(connection: Connection, id: string, prepaid: number): Promise<number | undefined> {
  const session = new SessionHandle(connection, id);
  if (!(await session.info()).endedAt) return undefined;
  const { length } = (await session.receipt()).payments;
  return length && prepaid + length - 1;
}
