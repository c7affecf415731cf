import type { Sighted, Trace } from '../../protocol/trace.ts';
import { digestOf } from '../browser/observation/anchor-matching.ts';

/** Only these words of a message are kept, since none of them can be what a person typed. */
const STOCK_WORDS =
  /^(saved|added|created|updated|inserted|deleted|removed|approved|submitted|sent|published|placed|received|success|successful|successfully|thanks?|you|rows?|has|have|was|been)[.,:!]?$/i;

/**
 * After a takeover a page may quote what the person typed. A trace then keeps the key of a record, as a target does, and
 * only digests of the words around it.
 */
export function withoutQuotes({ at, dropAt, after, ...rest }: Trace): Trace {
  const mask = (text: string): string => text.replace(/\S+/g, (word) => (STOCK_WORDS.test(word) ? word : '*'));
  return {
    ...rest,
    ...(at && { at: digestSurroundings(at) }),
    ...(dropAt && { dropAt: digestSurroundings(dropAt) }),
    ...(after && {
      after: {
        alerts: after.alerts.map(mask),
        errors: after.errors,
        lines: after.lines.map(mask).filter((line) => /\p{L}/u.test(line)),
        ...(after.control && { control: after.control }),
        ...(after.isGone && { isGone: true }),
      },
    }),
  };
}

function digestSurroundings({ target, anchor, kind, isNotice, checked }: Sighted): Sighted {
  const { recorded, under, around } = anchor;
  const within = target.within !== undefined && kind === 'context' ? digestOf(target.within) : target.within;
  const hidden = {
    ...anchor,
    ...(recorded && {
      recorded: kind === 'context' ? undefined : recorded.map((text) => (text === within ? text : digestOf(text))),
    }),
    ...(under && { under: digestOf(under) }),
    ...(around && { around: around.map(digestOf) }),
  };
  return {
    target: { ...target, ...(within && { within }) },
    anchor: hidden,
    ...(kind && { kind }),
    ...(isNotice && { isNotice }),
    ...(checked !== undefined && { checked }),
  };
}
