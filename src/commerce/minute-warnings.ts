import { toDecimal } from '../base/amounts.ts';
import { hasCode, messageOf } from '../base/errors.ts';
import type { BillParts } from './bill-parts.ts';
import { requireChain } from './context.ts';
import { findCapAhead, readOutlook } from './ledger/outlook.ts';

/** A warning looks this many minutes ahead, which gives a person time to raise a cap or add funds. */
const MINUTES_AHEAD = 3;

/** Tells a session's hirer what is due, and what will stop the session. A warning that fails is only logged. */
export class MinuteWarnings {
  readonly #parts: BillParts;
  #warnedOfMinute: number | undefined;

  constructor(parts: BillParts) {
    this.#parts = parts;
  }

  /** Reports `near_cap` once for each minute at which the session is set to stop. */
  async warnOfCap(index: number, lastIndex: number): Promise<void> {
    const { context, terms, report } = this.#parts;
    if (!terms.offer || index > lastIndex) return;
    try {
      const outlook = await readOutlook(context.db, terms.sessionId);
      const through = Math.min(index + MINUTES_AHEAD - 1, lastIndex);
      const ahead = outlook && (await findCapAhead(context.db, outlook, through, context.clock.now()));
      if (!ahead || ahead.minute === this.#warnedOfMinute) return;
      this.#warnedOfMinute = ahead.minute;
      report('near_cap', ahead.minute, { cap: ahead.cap, message: ahead.message });
    } catch (error) {
      this.#log(error);
    }
  }

  async announce(index: number): Promise<void> {
    const { context, terms, coming, report } = this.#parts;
    if (!terms.offer) return;
    const minute = coming.get(index);
    // A payer who turns out to be needed, and was not told so here, is asked at the boundary.
    minute.isOwedTime = true;
    try {
      const outlook = await readOutlook(context.db, terms.sessionId);
      if (!outlook) return;
      const ahead = await findCapAhead(context.db, outlook, index, context.clock.now());
      if (ahead) return report('near_cap', index, { cap: ahead.cap, message: ahead.message });
      if (outlook.owedThrough(index) <= 0n) return;
      minute.isOwedTime = false;
      minute.askedAt = context.clock.now();
      report('due', index);
      const { payer, offer } = outlook.bill;
      const balance = await requireChain(context, offer.network).balanceOf(payer, offer.asset);
      minute.isFunded = balance >= outlook.owedThrough(index + MINUTES_AHEAD - 1);
      if (minute.isFunded) return;
      const left = `${toDecimal(balance, offer.decimals)} ${offer.symbol}`;
      const message = `${payer} holds ${left}, which is less than ${MINUTES_AHEAD} more minutes cost.`;
      report('low_balance', index, { message });
    } catch (error) {
      if (hasCode(error, 'chain_unavailable')) minute.trouble = error.message;
      this.#log(error);
    }
  }

  #log(error: unknown): void {
    const { context, terms } = this.#parts;
    context.logger.warn({ sessionId: terms.sessionId, error: messageOf(error) }, 'Could not announce a minute');
  }
}
