import type { ReachedCap } from '../protocol/money.ts';

/** What this process has learned while it tried to get one minute paid. None of it needs to survive a crash. */
export interface ComingMinute {
  /** The latest failure of the network, in words. Once there was one, the payer is not blamed for a delay. */
  trouble?: string | undefined;
  /** Whether the payer was kept from paying in time, by a cap or by a payment that lapsed, and so gets a short wait. */
  isOwedTime: boolean;
  /** When the short waits end: for a refused payment to expire, and for the payer's next. Each is given once. */
  waitEndsAt: { refusal?: number; payer?: number };
  /** The cap that turned away the payer's latest payment, if one did. */
  refusedBy?: { cap: ReachedCap; message: string } | undefined;
  /** Whether a payment for it expired or was cancelled. */
  hasLostPayment: boolean;
  /** Whether the wallet held enough for several minutes when this one was announced. */
  isFunded: boolean;
  /** When the payer was last told that it is due. */
  askedAt: number;
  sentAt: number;
  /** The payments that are being verified now, and those whose verification is over. */
  paymentsArriving: number;
  paymentsArrived: number;
  /** The payments that were signed for it, by the managed wallet or by the payer. */
  signatures: number;
  /** The states of waiting that have been reported. */
  reported: Set<'unknown' | 'delayed'>;
}

/** The minutes of one session that have not begun. */
export class ComingMinutes {
  readonly #minutes = new Map<number, ComingMinute>();

  get(index: number): ComingMinute {
    const minute = this.#minutes.get(index) ?? {
      isOwedTime: false,
      waitEndsAt: {},
      hasLostPayment: false,
      isFunded: false,
      askedAt: Number.NEGATIVE_INFINITY,
      sentAt: Number.NEGATIVE_INFINITY,
      paymentsArriving: 0,
      paymentsArrived: 0,
      signatures: 0,
      reported: new Set(),
    };
    this.#minutes.set(index, minute);
    return minute;
  }

  forgetThrough(index: number): void {
    for (const known of this.#minutes.keys()) if (known <= index) this.#minutes.delete(known);
  }
}
