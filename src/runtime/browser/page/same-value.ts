import type { InputAcceptance } from './reading.ts';

/** Compares a one-line field's content with what was typed. Only another spelling of the same value is `reformatted`. */
export function compareValues(held: string, typed: string): InputAcceptance {
  const fold = (text: string): string => text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();
  const essenceOf = (text: string): string => text.replace(/[^\p{L}\p{M}\p{N}]/gu, '');
  const [has, wants] = [fold(held), fold(typed)];
  const [kept, wanted] = [essenceOf(has), essenceOf(wants)];

  /** Returns what an amount such as `$1,234.50` or `1.234,5 kg` is worth, for each decimal mark that it may use. */
  function amountsIn(text: string): number[] {
    const [, before = '', digits] =
      /^(-?(?:\p{Sc}|[a-z]{1,3}[ $])? ?-?)([\d.,][\d.,' ]*?) ?(?:[\p{Sc}%°]|\p{L}{1,4})?$/u.exec(text) ?? [];
    const spellings = [
      /^(\d*|\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.(\d*))?$/,
      /^(\d*|\d{1,3}(?:[.' ]\d{3})+)(?:,(\d*))?$/,
    ];
    return spellings.flatMap((spelling) => {
      const [, whole, fraction = ''] = (digits && spelling.exec(digits)) || [];
      if (whole === undefined) return [];
      return Number(`${before.includes('-') ? '-' : ''}0${whole.replace(/\D/g, '')}.${fraction}0`);
    });
  }

  /** Returns undefined unless both are amounts. Zeros that lead a longer number, as in a postcode, are no padding. */
  function isSameAmount(): boolean | undefined {
    const [[given], shown] = [amountsIn(wants), amountsIn(has)];
    if (given === undefined || shown.length === 0 || /^0\d\d/.test(wants) || /\p{L}/u.test(wants)) return undefined;
    return shown.includes(given);
  }

  /** Returns how many letters and digits come before each of these separators. */
  function breaksIn(text: string, separators: RegExp): number[] {
    const groups = text.split(separators).map(essenceOf).filter(Boolean);
    return groups.slice(0, -1).map((_, index) => groups.slice(0, index + 1).join('').length);
  }

  /** A number or a code may lose its separators, but `1/2/2031` is not `12/20/31`. */
  function isRegrouped(text: string): boolean {
    const isCode = /^[+(]*[\p{L}\p{N}][\p{L}\p{N} ()./:-]*$/u.test(text) && /\d/.test(text) && !/\p{L}{5}/u.test(text);
    const shown = breaksIn(has, /[^\p{L}\p{N}]+/u);
    return isCode && (shown.length === 0 || breaksIn(text, /[./:-]+/).every((at) => shown.includes(at)));
  }

  function hasOnlyGainedMarks(): boolean {
    let found = 0;
    for (let at = 0; at < has.length; at++) if (has[at] === wants[found]) found += 1;
    return found === wants.length;
  }

  function isPaddedDate(): boolean {
    const unpadded = (text: string): string => text.replace(/\b0(?=\d\b)/g, '').replace(/[./:-]/g, '/');
    return /^\d+([./:-]\d+)+$/.test(wants) && unpadded(has) === unpadded(wants);
  }

  /** A mask for telephone numbers may add its country's code, or leave it out. */
  function differsByCountryCode(): boolean {
    const [longer, shorter] = kept.length > wanted.length ? [has, wanted] : [wants, kept];
    const isWholeCode = /^\+\d{1,3}\D/.test(longer);
    const national = essenceOf(longer.replace(isWholeCode ? /^\+\d+/ : /^\+1/, ''));
    return longer.startsWith('+') && shorter.length >= 7 && national === shorter;
  }

  function isSame(): boolean {
    if (has === wants) return true;
    // An emptied field may show its mask, or zero.
    if (wants === '') return /^(0*|[dmyh]+)$/.test(kept);
    const asAmount = isSameAmount();
    if (asAmount !== undefined) return asAmount;
    if (kept === wanted && wanted !== '') return hasOnlyGainedMarks() || isRegrouped(wants);
    return isPaddedDate() || differsByCountryCode();
  }

  if (held === typed) return 'taken';
  if (isSame()) return 'reformatted';
  // A field for tags empties itself at each separator.
  if (/[,;]/.test(wants) && has === wants.split(/[,;]/).at(-1)?.trim() && !/\d,\d+$/.test(wants)) return 'emptied';
  if (kept === '') return 'refused';
  return has.length < wants.length || kept.length < wanted.length ? 'part' : 'different';
}
