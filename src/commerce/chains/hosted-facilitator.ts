import type { PaymentPayload } from '@x402/core/types';
import type { Clock } from '../../base/clock.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { FacilitatorSettings } from '../chain-settings.ts';
import { cached } from './cached.ts';
import type { Findings, Obstacle, Refusal, SendOutcome } from './chain.ts';
import { createFacilitatorClient, type Reply } from './facilitator-client.ts';
import { ALREADY_USED, NOT_CONFIRMED, outcomeOf, refusal, type Settler } from './settler.ts';
import { chainUnavailable } from './unavailable.ts';

const SUPPORT_FRESH_MS = 60_000;
/** After a facilitator has failed twice in a row or refused our key, its network is not offered for this long. */
const DOWN_MS = 15_000;

/** Facilitators also give these reasons when their own node or gas has failed them. */
const MAY_BE_ITS_TROUBLE = /simulation|signature|insufficient|not_found|nonce|valid_after|failed|not_supported/;
/** These follow from the facilitator's rules and the payment alone, and are given before anything is broadcast. */
const BY_ITS_RULES =
  /kyt|^unsupported|^invalid_(payload|request|scheme|network|x402_version|payment_requirements)$|^invalid_exact_\w+_(payload|mismatch)|fee_payer|not_allowed|amount_too_low/;

/** What a chain can tell by itself, from the payment and its own nodes. */
export interface Witness {
  judge(payload: PaymentPayload): Promise<Refusal | null>;
  /** Waits a while for the transaction to be in a block, and returns whether it then carries the payment. */
  confirm(payload: PaymentPayload, transaction: string): Promise<boolean>;
}

export interface HostedFacilitator {
  settlerWith(witness: Witness): Settler;
  /** The fee payers that the facilitator uses on Solana. The first stays first for as long as it is among them. */
  readFeePayers(): Promise<string[]>;
  findObstacle(): Promise<Obstacle | null>;
  check(): Promise<Findings>;
}

const isVerdict = (reason: string): boolean => BY_ITS_RULES.test(reason) && !MAY_BE_ITS_TROUBLE.test(reason);

/** A service that settles in place of the operator's key. Neither its refusals nor its successes are taken on trust. */
export function connectFacilitator(
  settings: FacilitatorSettings,
  { network, clock, onDown }: { network: string; clock: Clock; onDown(): void },
): HostedFacilitator {
  const client = createFacilitatorClient(settings, network, clock);
  const notServed = `The facilitator does not settle x402 version 2 "exact" on ${nameNetwork(network)}: use one that does.`;
  let feePayers: string[] = [];
  let down = { message: '', until: 0 };
  let failuresInRow = 0;

  const support = cached(clock, async () => {
    const reply = await client.readSupport();
    if (reply.kind === 'down') throw chainUnavailable(reply.message);
    if (reply.kind === 'no') throw chainUnavailable(`The facilitator did not say what it supports (${reply.reason}).`);
    const named = reply.result.feePayers;
    feePayers = [...new Set([...feePayers.filter((payer) => named.includes(payer)), ...named])];
    return reply.result;
  });

  async function note<Result>(request: Promise<Reply<Result>>): Promise<Reply<Result>> {
    const reply = await request;
    failuresInRow = reply.kind === 'down' ? failuresInRow + 1 : 0;
    if (reply.kind !== 'down') down = { message: '', until: 0 };
    if (reply.kind === 'down' && (failuresInRow > 1 || /HTTP 40[123]/.test(reply.message))) {
      down = { message: reply.message, until: clock.now() + DOWN_MS };
      onDown();
    }
    if (reply.kind === 'no' && /fee_payer/.test(reply.reason))
      await support(0).catch(ignoreError('asking a facilitator'));
    return reply;
  }

  const disagreement = (reason: string): string =>
    `The payment facilitator of ${nameNetwork(network)} failed (${reason}) at a payment that the chain accepts. Try again shortly.`;

  async function verify(witness: Witness, payload: PaymentPayload): Promise<Refusal | null> {
    const own = await witness.judge(payload);
    if (own) return own;
    const reply = await note(client.verify(payload));
    if (reply.kind === 'yes') return null;
    if (reply.kind === 'no' && isVerdict(reply.reason)) return refusal(reply.reason);
    throw chainUnavailable(reply.kind === 'no' ? disagreement(reply.reason) : reply.message);
  }

  async function send(witness: Witness, payload: PaymentPayload): Promise<SendOutcome> {
    const reply = await note(client.settle(payload));
    if (reply.kind === 'down') return { state: 'unknown', reason: reply.message };
    const transaction = reply.kind === 'yes' ? reply.result : reply.transaction;
    if (transaction && (await witness.confirm(payload, transaction))) return { state: 'settled', transaction };
    if (reply.kind === 'yes') return { state: 'unknown', reason: NOT_CONFIRMED, transaction: reply.result };
    if (transaction) return { state: 'unknown', reason: reply.reason, transaction };
    const own = await witness.judge(payload).catch(ignoreError('judging a payment'));
    if (own?.reason === ALREADY_USED || own?.insufficientFunds) return outcomeOf(own);
    if (isVerdict(reply.reason)) return outcomeOf(refusal(reply.reason));
    return own ? outcomeOf(own) : { state: 'unknown', reason: disagreement(reply.reason) };
  }

  async function check(): Promise<Findings> {
    try {
      const { isServed } = await support(SUPPORT_FRESH_MS);
      if (!isServed) return { faults: [notServed], troubles: [] };
      const lacksFeePayer = network.startsWith('solana:') && feePayers.length === 0;
      return {
        faults: lacksFeePayer ? [`The facilitator names no fee payer for ${nameNetwork(network)}.`] : [],
        troubles: [],
      };
    } catch (error) {
      return { faults: [], troubles: [(error as Error).message] };
    }
  }

  return {
    settlerWith: (witness) => ({
      verify: (payload) => verify(witness, payload),
      send: (payload) => send(witness, payload),
    }),
    async readFeePayers() {
      // Those that were read earlier serve until the facilitator answers again.
      await support(SUPPORT_FRESH_MS).catch((error) => feePayers.length > 0 || Promise.reject(error));
      return feePayers;
    },
    async findObstacle() {
      const { faults, troubles } = await check();
      const [message] = [...(clock.now() < down.until ? [down.message] : []), ...faults, ...troubles];
      return message ? { cause: 'facilitator_down', message } : null;
    },
    check,
  };
}
