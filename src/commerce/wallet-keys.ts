import type { PaymentPayload } from '@x402/core/types';
import type { Offer } from '../protocol/money.ts';
import { nameNetwork } from '../protocol/tokens.ts';
import type { Chain } from './chains/chain.ts';
import { buildRequirements } from './challenge.ts';
import { type CommerceContext, requireChain } from './context.ts';
import type { PaymentDraft } from './ledger/rows.ts';
import { createDraft } from './settlement.ts';

const purposeOf = (ownerId: string, address: string): string => `wallet ${ownerId} ${address}`;

async function ensureWallet(
  context: CommerceContext,
  ownerId: string,
  chain: Chain,
): Promise<{ address: string; sealedKey: string }> {
  const { db, sealer } = context;
  const { family } = chain;
  const query = db
    .selectFrom('wallets')
    .select(['address', 'sealedKey'])
    .where((row) => row.and({ ownerId, family }));
  const existing = await query.executeTakeFirst();
  if (existing) return existing;
  const { address, secret } = await chain.newKey();
  await db
    .insertInto('wallets')
    .values({ ownerId, family, address, sealedKey: sealer.seal(purposeOf(ownerId, address), secret) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return query.executeTakeFirstOrThrow();
}

export async function ensureWalletAddress(context: CommerceContext, ownerId: string, chain: Chain): Promise<string> {
  return (await ensureWallet(context, ownerId, chain)).address;
}

export async function openWalletKey(context: CommerceContext, ownerId: string, chain: Chain): Promise<string> {
  const { address, sealedKey } = await ensureWallet(context, ownerId, chain);
  return context.sealer.open(purposeOf(ownerId, address), sealedKey);
}

type Terms = Pick<Offer, 'network' | 'asset' | 'payTo' | 'amount'>;

/** Signs a transfer out of a managed wallet, as any x402 client would. Nothing is written or sent. */
export async function signPayload(context: CommerceContext, ownerId: string, terms: Terms): Promise<PaymentPayload> {
  const chain = requireChain(context, terms.network);
  return chain.sign(await openWalletKey(context, ownerId, chain), await buildRequirements(context, terms));
}

export async function signFromWallet(context: CommerceContext, ownerId: string, terms: Terms): Promise<PaymentDraft> {
  const chain = requireChain(context, terms.network);
  const searchFrom = await chain.position();
  const payload = await signPayload(context, ownerId, terms);
  const signed = chain.read(payload);
  if (!signed) throw new TypeError(`${nameNetwork(chain.network)} cannot read a payment that it signed.`);
  return createDraft(context, payload, signed, searchFrom);
}
