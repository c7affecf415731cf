import { toAtomic } from '../base/amounts.ts';
import { AgentComputerError, hasCode, invalidField, messageOf } from '../base/errors.ts';
import { DEFAULT_AGENT_ID } from '../protocol/defaults.ts';
import type { Offer } from '../protocol/money.ts';
import { nameNetwork } from '../protocol/tokens.ts';
import type { Listing, Order } from './billing.ts';
import type { Chain } from './chains/chain.ts';
import type { CommerceContext } from './context.ts';
import { ensureWalletAddress, openWalletKey } from './wallet-keys.ts';

export const isFree = (listing: Listing): boolean => toAtomic(listing.price.usd) === 0n;

export async function resolvePayTo(
  context: CommerceContext,
  chain: Chain,
  { agentId, payeeId = agentId, payTo }: Omit<Listing, 'price'>,
): Promise<string> {
  const named = payTo[chain.family];
  if (named === undefined) return ensureWalletAddress(context, payeeId, chain);
  const address = chain.parseAddress(named);
  if (address) return address;
  const source = agentId === DEFAULT_AGENT_ID ? ` (--${chain.family}-pay-to)` : '';
  const message = `The agent's payTo "${named}"${source} is not an address on ${nameNetwork(chain.network)}: check it for a typing error.`;
  throw new AgentComputerError('invalid_setting', message);
}

/** Where an agent is paid on one network. */
export interface Payee {
  address: string;
  /** Only a managed wallet's key is at hand. */
  openKey?: () => Promise<string>;
}

export async function findPayee(
  context: CommerceContext,
  chain: Chain,
  listing: Omit<Listing, 'price'>,
): Promise<Payee> {
  const address = await resolvePayTo(context, chain, listing);
  if (listing.payTo[chain.family] !== undefined) return { address };
  return { address, openKey: () => openWalletKey(context, listing.payeeId ?? listing.agentId, chain) };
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

export interface Market {
  offers: Offer[];
  /** For each network that cannot settle now, the reason. */
  outages: Map<string, string>;
}

/** Lists the ways to pay. A network that cannot settle is left out, so that hirers can still pay on the other. */
export async function readMarket(context: CommerceContext, listing: Listing): Promise<Market> {
  const outages = new Map<string, string>();
  async function listOn(chain: Chain): Promise<Offer[]> {
    try {
      const { obstacle } = await chain.status(toAtomic(listing.price.usd));
      if (!obstacle) return await listOffersOn(context, chain, listing);
      outages.set(chain.network, obstacle.message);
    } catch (error) {
      if (hasCode(error, 'chain_unavailable')) outages.set(chain.network, error.message);
      context.logger.warn({ agentId: listing.agentId, error: messageOf(error) }, 'A network is not offered');
    }
    return [];
  }
  return { offers: isFree(listing) ? [] : (await Promise.all(context.chains.map(listOn))).flat(), outages };
}

/** The error for a hire that needs a network which is in trouble. */
export function networkUnavailable(reasons: Iterable<string>): AgentComputerError {
  const message = ['The payment cannot be taken now, and nothing was charged.', ...reasons].join(' ');
  return new AgentComputerError('chain_unavailable', message, { retryAfterS: 10 });
}

/** Most agents in a list have the same terms, so concurrent requests for equal terms share one query of the chains. */
export function createOfferLister(context: CommerceContext): (listing: Listing) => Promise<Offer[]> {
  const underWay = new Map<string, Promise<Offer[]>>();
  return (listing) => {
    const terms = JSON.stringify([listing.payeeId ?? listing.agentId, listing.price, listing.payTo]);
    const offers =
      underWay.get(terms) ??
      readMarket(context, listing)
        .then((market) => market.offers)
        .finally(() => underWay.delete(terms));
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
    const payee = `${await resolvePayTo(context, chain, listing)} cannot be paid ${token.symbol} on ${nameNetwork(chain.network)}`;
    const advice = chain.family === 'solana' ? `open its token account for ${token.asset}` : 'give another payTo';
    throw new AgentComputerError('invalid_setting', `${payee}: ${advice}.`);
  }
}

/** Returns the offers that an order allows, and throws if there is none. */
export function requireOffers({ asset, network }: Order, { offers, outages }: Market): Offer[] {
  const allowed = offers.filter(
    (offer) => (asset ?? offer.symbol) === offer.symbol && (network ?? offer.network) === offer.network,
  );
  if (allowed.length > 0) return allowed;
  const reasons = [...outages].flatMap(([down, reason]) => ((network ?? down) === down ? [reason] : []));
  if (reasons.length > 0) throw networkUnavailable(reasons);
  if (offers.length === 0) {
    const message = 'This agent has a price, but no network can take its payment now. Try again, or tell the operator.';
    throw new AgentComputerError('chain_unavailable', message);
  }
  const field = network === undefined || offers.some((offer) => offer.network === network) ? 'asset' : 'network';
  const choices = offers
    .map((offer) => `${offer.symbol} on ${nameNetwork(offer.network)} (${offer.network})`)
    .join(', ');
  throw invalidField(field, `this agent takes ${choices}`);
}

/** Throws if a minute costs more than the hirer agreed to. */
export function requireAgreedPrice({ listing: { price }, maxPrice }: Order): void {
  const limits = [
    { field: 'maxPriceUsd', asked: price.usd, agreed: maxPrice?.usd, spell: (amount: string) => `$${amount}` },
    {
      field: 'maxPriceThree',
      asked: price.three,
      agreed: maxPrice?.three,
      spell: (amount: string) => `${amount} $THREE`,
    },
  ];
  for (const { field, asked = '0', agreed, spell } of limits) {
    if (agreed === undefined || toAtomic(asked) <= toAtomic(agreed)) continue;
    const message = `A minute now costs ${spell(asked)}, more than the ${spell(agreed)} that was agreed (${field}). Nothing was charged.`;
    throw new AgentComputerError('price_changed', message, {
      detail: { field, priceUsd: price.usd, priceThree: price.three },
    });
  }
}
