import type { PaymentPayload } from '@x402/core/types';
import { z } from 'zod';
import { parseInput } from '../protocol/fields.ts';
import type { Chain, SignedTransfer } from './chains/chain.ts';
import { EchoedExtensions, PaymentId } from './extensions.ts';

const MAX_HEADER_CHARS = 16_384;

const Header = z.object({
  x402Version: z.literal(2),
  accepted: z.object({
    scheme: z.literal('exact'),
    network: z.string(),
    asset: z.string(),
    amount: z.string(),
    payTo: z.string(),
  }),
  payload: z.record(z.string(), z.unknown()),
  extensions: EchoedExtensions.nullish(),
});
export type SentPayment = z.infer<typeof Header>;

/** Resolves with undefined if there is no header, or it is too long, or is not a payment of the kind that this server takes. */
export async function decodePaymentHeader(header: string | undefined): Promise<SentPayment | undefined> {
  if (!header || header.length > MAX_HEADER_CHARS) return undefined;
  const { decodePaymentSignatureHeader } = await import('@x402/core/http');
  try {
    // The library checks only that the header is JSON in base64, and not what the JSON holds.
    return Header.parse(decodePaymentSignatureHeader(header));
  } catch {
    return undefined;
  }
}

/** Returns undefined if the payment is malformed, or is for a network that this server lacks. */
export function readSigned(chains: Chain[], sent: SentPayment): { chain: Chain; signed: SignedTransfer } | undefined {
  const chain = chains.find(({ network }) => network === sent.accepted.network);
  const signed = chain?.read(sent as PaymentPayload);
  return chain && signed ? { chain, signed } : undefined;
}

/** Reads the id of x402's payment-identifier extension, with the terms that it is bound to. */
export async function readPaymentIdentifier(
  header: string | undefined,
): Promise<{ id: string; terms: string } | undefined> {
  const sent = await decodePaymentHeader(header);
  const given = sent?.extensions?.['payment-identifier']?.info?.id;
  if (!sent || given === undefined) return undefined;
  const parsed = parseInput(z.object({ 'payment-identifier': PaymentId }), { 'payment-identifier': given });
  return { id: parsed['payment-identifier'], terms: JSON.stringify(sent.accepted) };
}
