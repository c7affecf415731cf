import type { EventBody } from '../protocol/event.ts';
import type { Offer } from '../protocol/money.ts';
import type { CommerceContext } from './context.ts';

export type PaymentEvent = EventBody<'payment'>;

/** Reports an event about one of a session's minutes. For a free session it does nothing. */
export type ReportPayment = (state: PaymentEvent['state'], minute: number, fields?: Partial<PaymentEvent>) => void;

export function createPaymentReporter(
  { testMoney }: CommerceContext,
  offer: Offer | null,
  listener: (event: PaymentEvent) => void,
): ReportPayment {
  return (state, minute, fields) => {
    if (!offer) return;
    const { amount, symbol, network } = offer;
    listener({ kind: 'payment', state, minute, amount, symbol, network, testMoney, ...fields });
  };
}
