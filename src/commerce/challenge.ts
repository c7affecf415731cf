import type { Network, PaymentPayload, PaymentRequired, PaymentRequirements, SettleResponse } from '@x402/core/types';
import { toDecimal } from '../base/amounts.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { Offer } from '../protocol/money.ts';
import { nameNetwork } from '../protocol/tokens.ts';
import { type CommerceContext, requireChain } from './context.ts';
import { findPayment } from './ledger/payments.ts';
import type { PaymentDraft, PaymentRow } from './ledger/rows.ts';
import { decodePaymentHeader, readSigned } from './payment-header.ts';
import { createDraft } from './settlement.ts';

/** How long a payment stays good once it is due. It is also how long a lost one stays unresolved. */
const SETTLE_WITHIN_S = 120;
/** A payment that may have been sent is watched until it expires, so its lifetime needs a limit. */
const MAX_VALIDITY_HOURS = 48;

export interface PaymentDue {
  offers: Offer[];
  minutes: number;
  dueAt: number;
  /** How much later than `dueAt` it may be settled, if the session has to queue. */
  slackMs: number;
  resourceUrl: string;
  /** The x402 extensions that the challenge declares. */
  extensions?: Record<string, unknown>;
  /** Why each network that is left out cannot settle now. */
  outages?: string[];
}

export type ReceivedPayment = { used: PaymentRow } | { used?: undefined; offer: Offer; draft: PaymentDraft };

export async function buildRequirements(
  context: CommerceContext,
  { network, asset, payTo, amount }: Pick<Offer, 'network' | 'asset' | 'payTo' | 'amount'>,
  dueInMs = 0,
): Promise<PaymentRequirements> {
  const maxTimeoutSeconds = SETTLE_WITHIN_S + Math.ceil(dueInMs / 1000);
  const extra = await requireChain(context, network).extra();
  return { scheme: 'exact', network: network as Network, asset, amount, payTo, maxTimeoutSeconds, extra };
}

function buildDueRequirements(context: CommerceContext, due: PaymentDue, offer: Offer): Promise<PaymentRequirements> {
  const amount = String(BigInt(offer.amount) * BigInt(due.minutes));
  const dueInMs = Math.max(0, due.dueAt - context.clock.now()) + due.slackMs;
  return buildRequirements(context, { ...offer, amount }, dueInMs);
}

type Code = 'payment_required' | 'payment_invalid' | 'insufficient_funds';

function describeResource({ testMoney }: CommerceContext, due: PaymentDue): PaymentRequired['resource'] {
  const time = due.minutes === 1 ? 'One minute' : `${due.minutes} minutes`;
  const description = `${time} of an agent's computer${testMoney ? ' (test money)' : ''}`;
  return { url: due.resourceUrl, description, mimeType: 'application/json' };
}

async function buildChallenge(
  context: CommerceContext,
  due: PaymentDue,
  code: Code,
  message: string,
): Promise<AgentComputerError> {
  const required: PaymentRequired = {
    x402Version: 2,
    error: message,
    resource: describeResource(context, due),
    accepts: await Promise.all(due.offers.map((offer) => buildDueRequirements(context, due, offer))),
    ...(due.extensions && { extensions: due.extensions }),
  };
  const { encodePaymentRequiredHeader } = await import('@x402/core/http');
  const headers = { 'Payment-Required': encodePaymentRequiredHeader(required) };
  const detail = { challenge: required, ...(due.outages?.length && { outages: due.outages }) };
  return new AgentComputerError(code, message, { detail, headers });
}

/**
 * Verifies an x402 header against the server's terms, never those that the header states. If the payment is missing or
 * invalid, it throws an error that carries the challenge.
 */
export async function takePayment(
  context: CommerceContext,
  due: PaymentDue,
  header: string | undefined,
): Promise<ReceivedPayment> {
  const invalid = (message: string) => buildChallenge(context, due, 'payment_invalid', message);
  if (!header) {
    const message =
      'Payment is required: sign one of the offers with an x402 client, and send it as PAYMENT-SIGNATURE.';
    throw await buildChallenge(context, due, 'payment_required', message);
  }
  const sent = await decodePaymentHeader(header);
  if (!sent) throw await invalid('The payment header is not an x402 version 2 "exact" payment in base64 JSON.');
  const read = readSigned(context.chains, sent);
  if (!read) throw await invalid('The payment is malformed, or on a network that is not offered.');
  const { chain, signed } = read;
  // This check comes before the terms, so that a used payment never gets a new challenge, even after a price change.
  const known = await findPayment(context.db, signed.id);
  if (known) return { used: known };

  const offer = due.offers.find(
    ({ network, asset }) => network === chain.network && asset === chain.parseAddress(sent.accepted.asset),
  );
  const accepted = offer && (await buildDueRequirements(context, due, offer));
  if (
    !accepted ||
    accepted.amount !== sent.accepted.amount ||
    accepted.payTo !== chain.parseAddress(sent.accepted.payTo)
  ) {
    throw await invalid('The payment matches no offer in network, asset, amount and recipient: sign one of these.');
  }
  const now = context.clock.now();
  if (signed.expiresAt <= Math.max(now, due.dueAt)) {
    throw await invalid('The payment would expire before its minute begins: sign it nearer the time.');
  }
  if (signed.expiresAt > now + MAX_VALIDITY_HOURS * 3_600_000) {
    throw await invalid(`The payment must expire within ${MAX_VALIDITY_HOURS} hours: keep to maxTimeoutSeconds.`);
  }

  // A facilitator catalogues what it is sent, so it gets this server's own listing, never the payer's copy. Nor does it
  // get the payment's identifier, which is the payer's secret.
  const bazaar = sent.extensions?.bazaar ? due.extensions?.bazaar : undefined;
  const discovery = bazaar ? { resource: describeResource(context, due), extensions: { bazaar } } : {};
  const payload: PaymentPayload = { x402Version: 2, accepted, payload: sent.payload, ...discovery };
  // The position is read first, so a payment that then verifies cannot have settled before it.
  const searchFrom = await chain.position();
  const refusal = await chain.verify(payload);
  if (!refusal) return { offer, draft: createDraft(context, payload, signed, searchFrom) };

  // The same header may have been settled by another request meanwhile.
  const raced = await findPayment(context.db, signed.id);
  if (raced) return { used: raced };
  if (!refusal.insufficientFunds) throw await invalid(`The payment is not valid (${refusal.reason}): sign a new one.`);
  const wanted = `${toDecimal(accepted.amount, offer.decimals)} ${offer.symbol} on ${nameNetwork(offer.network)}`;
  throw await buildChallenge(
    context,
    due,
    'insufficient_funds',
    `${signed.payer} holds less than ${wanted}: add funds.`,
  );
}

async function encodeSettlement(
  { transaction, network, payer }: PaymentRow,
  verdict: Pick<SettleResponse, 'success' | 'amount' | 'errorReason'>,
): Promise<string> {
  const { encodePaymentResponseHeader } = await import('@x402/core/http');
  return encodePaymentResponseHeader({
    ...verdict,
    transaction: transaction ?? '',
    network: network as Network,
    payer,
  });
}

export function buildSettlementHeader(payment: PaymentRow): Promise<string> {
  return encodeSettlement(payment, { success: true, amount: payment.amount });
}

export function buildRefusalHeader(payment: PaymentRow, errorReason: string): Promise<string> {
  return encodeSettlement(payment, { success: false, errorReason });
}
