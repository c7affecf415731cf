import { toAtomic } from '../base/amounts.ts';
import { AgentComputerError, invalidField, messageOf } from '../base/errors.ts';
import type { Offer } from '../protocol/money.ts';
import type { Listing, Order } from './billing.ts';
import type { Chain } from './chains/chain.ts';
import type { CommerceContext } from './context.ts';
import { ensureWalletAddress } from './wallet-keys.ts';

export const isFree = (listing: Listing): boolean => toAtomic(listing.price.usd) === 0n;

async function resolvePayTo(
  context: CommerceContext,
  chain: Chain,
  { agentId, payeeId = agentId, payTo }: Listing,
): Promise<string> {
  const named = payTo[chain.family];
  if (named === undefined) return ensureWalletAddress(context, payeeId, chain);
  const address = chain.parseAddress(named);
  if (address) return address;
  const message = `The agent's payTo "${named}" is not an address on ${chain.network}: check it for a typing error.`;
  throw new AgentComputerError('invalid_setting', message);
}

async function listOffersOn(context: CommerceContext, chain: Chain, listing: Listing): Promise<Offer[]> {
  const payTo = await resolvePayTo(context, chain, listing);
  // A Solana address has no checksum, so a missing token account is the only sign of a mistyped one.
  const managed = listing.payTo[chain.family] === undefined;
  const offers: Offer[] = [];
  for (const { symbol, asset, decimals } of chain.tokens) {
    const amount = toAtomic((symbol === 'USDC' ? listing.price.usd : listing.price.three) ?? '0', decimals);
    if (amount === 0n || !(await chain.canReceive(payTo, asset, { open: managed }))) continue;
    offers.push({ network: chain.network, asset, symbol, decimals, amount: String(amount), payTo });
  }
  return offers;
}

/** Lists the ways to pay. A chain that is down is left out, so that hirers can still pay on the other. */
export async function listOffers(context: CommerceContext, listing: Listing): Promise<Offer[]> {
  if (isFree(listing)) return [];
  const results = await Promise.allSettled(context.chains.map((chain) => listOffersOn(context, chain, listing)));
  for (const result of results) {
    if (result.status === 'fulfilled') continue;
    context.logger.warn({ agentId: listing.agentId, error: messageOf(result.reason) }, 'A network is not offered');
  }
  return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
}

/** Most agents in a list have the same terms, so concurrent requests for equal terms share one query of the chains. */
export function createOfferLister(context: CommerceContext): (listing: Listing) => Promise<Offer[]> {
  const underWay = new Map<string, Promise<Offer[]>>();
  return (listing) => {
    const terms = JSON.stringify([listing.payeeId ?? listing.agentId, listing.price, listing.payTo]);
    const offers = underWay.get(terms) ?? listOffers(context, listing).finally(() => underWay.delete(terms));
    underWay.set(terms, offers);
    return offers;
  };
}

/** Throws unless every network can take the listing's payments. */
export async function checkListing(context: CommerceContext, listing: Listing): Promise<void> {
  if (isFree(listing)) return;
  for (const chain of context.chains) {
    const offered = (await listOffersOn(context, chain, listing)).map((offer) => offer.symbol);
    const priced = chain.tokens.filter(({ symbol }) => symbol === 'USDC' || toAtomic(listing.price.three ?? '0') > 0n);
    const token = priced.find(({ symbol }) => !offered.includes(symbol));
    if (!token) continue;
    const payee = `${await resolvePayTo(context, chain, listing)} cannot be paid ${token.symbol} on ${chain.network}`;
    const advice = chain.family === 'solana' ? `open its token account for ${token.asset}` : 'give another payTo';
    throw new AgentComputerError('invalid_setting', `${payee}: ${advice}.`);
  }
}

/** Returns the offers that an order allows, and throws if there is none. */
export function requireOffers({ asset, network }: Order, offers: Offer[]): Offer[] {
  if (offers.length === 0) {
    const message = 'This agent has a price, but no network can take its payment now. Try again, or tell the operator.';
    throw new AgentComputerError('chain_unavailable', message);
  }
  const allowed = offers.filter(
    (offer) => (asset ?? offer.symbol) === offer.symbol && (network ?? offer.network) === offer.network,
  );
  if (allowed.length > 0) return allowed;
  const field = network === undefined || offers.some((offer) => offer.network === network) ? 'asset' : 'network';
  const choices = offers.map((offer) => `${offer.symbol} on ${offer.network}`).join(', ');
  throw invalidField(field, `this agent takes ${choices}`);
}
