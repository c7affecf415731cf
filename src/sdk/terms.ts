import type { Offer } from '../protocol/money.ts';
import { isTestNetwork, THREE_MINT, USDC_ON } from '../protocol/tokens.ts';
import { ApiError, type Challenge } from './errors.ts';

/** A server asks for a payment to last through its queue, which takes an hour at most. */
const MAX_VALIDITY_S = 7200;
/** Other extensions can ask the wallet for signatures of their own. */
const PASSED_ON = ['bazaar', 'payment-identifier'];

/** What the server listed before the hire, and what the hirer chose. */
export interface Terms {
  /** A minute's price, in millionths of a dollar. */
  price: bigint;
  offers: Offer[];
  testMoney: boolean;
  asset?: string | undefined;
  network?: string | undefined;
}

/** The listing comes from the server too, so a token's name and its worth are taken from what this client knows. */
function isFair({ network, asset, amount }: Offer, terms: Terms): boolean {
  const isUsdc = asset === Reflect.get(USDC_ON, network) && BigInt(amount) <= terms.price;
  const symbol = asset === THREE_MINT ? 'THREE' : isUsdc && 'USDC';
  return (
    symbol !== false &&
    symbol === (terms.asset ?? symbol) &&
    network === (terms.network ?? network) &&
    isTestNetwork(network) === terms.testMoney
  );
}

/** Returns the challenge with only the offers that may be signed for that many minutes, and throws if it has none. */
export function keepFairOffers(challenge: Challenge, terms: Terms, minutes: number): Challenge {
  const accepts = challenge.accepts.filter(
    (asked) =>
      asked.scheme === 'exact' &&
      asked.maxTimeoutSeconds <= MAX_VALIDITY_S &&
      // Another method, such as Permit2, has the wallet approve more than this one transfer.
      !asked.extra?.assetTransferMethod &&
      terms.offers.some(
        (offer) =>
          isFair(offer, terms) &&
          offer.network === asked.network &&
          offer.asset === asked.asset &&
          offer.payTo === asked.payTo &&
          String(BigInt(offer.amount) * BigInt(minutes)) === asked.amount,
      ),
  );
  if (accepts.length === 0) {
    const message = 'Nothing was signed: the amount, asset, network or payee is not what was listed and agreed.';
    throw new ApiError({ code: 'payment_invalid', message, detail: { accepts: challenge.accepts } });
  }
  const extensions = Object.entries(challenge.extensions ?? {}).filter(([name]) => PASSED_ON.includes(name));
  return { ...challenge, accepts, extensions: Object.fromEntries(extensions) };
}
