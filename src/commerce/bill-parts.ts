import type { ComingMinutes } from './coming-minutes.ts';
import type { CommerceContext } from './context.ts';
import type { BillRow } from './ledger/rows.ts';
import type { ReportPayment } from './payment-events.ts';

/** What the code that pays for one session's minutes shares. */
export interface BillParts<Terms = BillRow> {
  context: CommerceContext;
  /** The bill as it was opened. Its balance, cap and next minute are stale here, and are read again from the ledger. */
  terms: Terms;
  coming: ComingMinutes;
  report: ReportPayment;
}
