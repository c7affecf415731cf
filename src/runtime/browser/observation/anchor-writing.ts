import type { Anchor, RecordKey, Sighted } from '../../../protocol/trace.ts';
import { describeAround, digestOf, findNamed, isSameWording, narrow } from './anchor-matching.ts';
import { type Scrub, shownName } from './element-text.ts';
import type { Words } from './outline.ts';
import type { PageIndex } from './page-index.ts';
import type { ViewElement } from './page-view.ts';
import { isCode, isFixedDate, isPassing, isWording, rankKeys } from './record-keys.ts';

const MAX_KEYS = 5;
const MAX_RECORDED = 6;
const MAX_SPELLED_CHARS = 80;
const FIELDS = /^(textbox|searchbox|combobox|spinbutton|listbox|slider|checkbox|radio|switch)$/;
/** It does not matter where in one of these a click lands. */
export const POINTED_ROLES = /^(button|link|checkbox|radio|switch|tab|menuitem|option)$/;
const CONSENT = /cookie|consent|privacy|tracking|datenschutz/i;
const AGREEING = /^(accept|allow|agree|i agree|i accept|i understand|reject|decline|deny|only|ok|okay|alle|tout)\b/i;
const DISMISSING = /^(close|dismiss|got it|no,? thanks?|not now|(maybe |remind me )?later|skip|[×✕✖x]$)/i;

export function spell(text: string): string {
  return text.length > MAX_SPELLED_CHARS ? digestOf(text) : text;
}

/** Works out how a later run can find this element again, or stop, on a page that has changed. */
export function sight(page: PageIndex, element: ViewElement, scrub: Scrub): Sighted | undefined {
  const landmarks = page.landmarksOf(element);
  const inDialog = landmarks.isInDialog(element);
  const shown = { role: element.role, name: shownName(element, scrub) };
  // A count, as in "Pending (3)", will be another tomorrow.
  const uncounted = { ...shown, name: shown.name.replace(/ \(\d+\)$/, '') };
  const [only, other] = uncounted.name === shown.name ? [] : findNamed(page, uncounted, inDialog, scrub);
  const target = only === element && !other ? uncounted : shown;
  const named = findNamed(page, target, inDialog, scrub);
  if (!named.includes(element)) return undefined;
  const left = ({ target: { within }, anchor }: Sighted): ViewElement[] => narrow(page, named, within, anchor);
  const isEnough = (sighted: Sighted): boolean => {
    const [first, ...others] = left(sighted);
    return others.length === 0 && (first === element || (first?.href !== undefined && first.href === element.href));
  };
  const bare: Sighted = { target, anchor: inDialog ? { dialog: true } : {} };
  const isAlone = isEnough(bare);
  const titles = landmarks.titlesOf(element).filter((title) => title.length <= MAX_SPELLED_CHARS);
  const byTitle = titles.map((within): Sighted => ({ ...bare, target: { ...target, within }, kind: 'label' }));
  const byRecord = listByRecord(page, element, bare, isAlone);
  const choices = [...byRecord, ...(isAlone ? [byPlace(page, element, bare, titles)] : byTitle)];
  const combined = byRecord.slice(0, 1).flatMap((best) => withMoreWords(page, element, best, titles));
  const chosen = [...choices, ...combined].find(isEnough);
  const others = byRecord.filter((each) => each !== chosen && chosen?.kind === 'record' && isEnough(each));
  const keys = others.map(({ target, anchor }): RecordKey => ({ text: target.within ?? '', column: anchor.column }));
  const notice = isNotice(page, element, inDialog) && { isNotice: true as const };
  if (chosen) return { ...chosen, ...(keys.length > 0 && { keys }), ...notice };

  const isCloser = (each: Sighted): boolean => left(each).includes(element) && left(each).length < named.length;
  const isRow = page.surroundingsOf(element).item === 'marked' || !page.landmarksOf(element).holdsRows(element);
  const closest = [...(isRow ? byRecord.slice(0, 1) : []), ...byTitle].find(isCloser) ?? bare;
  const twins = left(closest).includes(element) ? left(closest) : named;
  return {
    target: { ...closest.target, nth: twins.indexOf(element) },
    anchor: { ...closest.anchor, of: twins.length, around: describeAround(page, element, twins).map(spell) },
    kind: 'label',
    ...notice,
  };
}

/** Lists the ways to name the element's row or card, the best first. */
function listByRecord(page: PageIndex, element: ViewElement, bare: Sighted, isAlone: boolean): Sighted[] {
  const { item, distinct } = page.surroundingsOf(element);
  if (isAlone && page.isBoilerplate(element)) return [];
  const words = page.ownWordsOf(element);
  // A copy of a form is no record, whatever has been typed into it.
  if (
    item === 'repeated' &&
    page.landmarksOf(element).holdsRows(element) &&
    words.some(({ from }) => from?.role === 'textbox')
  )
    return [];
  const cells = page.landmarksOf(element).cellsBeside(element);
  const columnOf = (text: string): string | undefined =>
    cells.find(({ texts }) => texts.includes(text))?.headers.find((header) => header.length <= MAX_SPELLED_CHARS);
  const isDistinct = ({ text }: Words): boolean => !item || distinct.some((each) => each.text === text);
  // What stands in the fields of a form is not its name, though in a grid it may be a row's.
  const ranked = rankKeys(words, element, columnOf).filter(
    ({ from }) => item === 'marked' || from?.value === undefined,
  );
  const keys = [...ranked.filter(isDistinct), ...ranked.filter((each) => !isDistinct(each))];
  const isInTable = cells.some(({ headers }) => headers.length > 0);
  const ownAt = words.find(({ from }) => from === element)?.at ?? 0;
  const isLabel = ({ text }: Words): boolean => FIELDS.test(element.role) && isSameWording(text, element.name);
  // A field's own label names it, and what follows a lone field is its help.
  if (isAlone && FIELDS.test(element.role) && !isInTable && !ranked.some((each) => each.at < ownAt && !isLabel(each)))
    return [];
  if (isAlone && !item && (FIELDS.test(element.role) || bare.anchor.dialog)) return [];

  const section = FIELDS.test(element.role) ? page.landmarksOf(element).sectionTitleOf(element) : undefined;
  const under = section && spell(section);
  const isLasting = (each: Words): boolean =>
    (isWording(each) && !isPassing(each.text)) ||
    (each.from?.value === undefined && isFixedDate(each.text, columnOf(each.text)));
  const guards = words.filter((each) => isLasting(each) && isDistinct(each));
  const isFormRow = (key: string): boolean =>
    FIELDS.test(element.role) &&
    !/^(checkbox|radio|switch)$/.test(element.role) &&
    (element.name === '' || element.name.startsWith(key));
  // A list of one has no neighbours to show that its box is a record. A code, or a name with more words, suggests it.
  const isCard =
    !item &&
    isAlone &&
    (guards.filter(({ at }) => at < ownAt).length > 1 || keys.some(({ text }) => isCode(text, undefined)));
  const isRecord =
    item === 'marked' || (item !== undefined && (!isAlone || keys.some(({ text }) => element.name.includes(text))));
  return keys
    .filter((each) => !isLabel(each) || isInTable)
    .filter(({ text }) => isRecord || !isPassing(text))
    .slice(0, MAX_KEYS)
    .map(({ text }) => {
      const column = columnOf(text);
      // A code names one record for good. A name may come to be another record's too.
      const more =
        isCode(text, column) || !(isRecord || isCard) || isFormRow(text) ? [] : guards.map((each) => each.text);
      const recorded = [text, ...[...new Set(more)].filter((each) => each !== text).map(spell)].slice(0, MAX_RECORDED);
      const anchor: Anchor = { ...bare.anchor, ...(column && { column }), recorded, ...(under && { under }) };
      return {
        target: { ...bare.target, within: text },
        anchor,
        kind: isRecord ? 'record' : isCard ? 'card' : isAlone ? 'context' : 'label',
      };
    });
}

/** No one cell may set a row apart, though several do, or one and the title of its list. */
function withMoreWords(page: PageIndex, element: ViewElement, best: Sighted, titles: string[]): Sighted[] {
  const words = page.ownWordsOf(element).filter(({ from }) => from?.value === undefined);
  const lasting = words.filter((each) => isWording(each) && !isPassing(each.text)).map(({ text }) => text);
  const all = words.filter((each) => !each.from || isWording(each)).map(({ text }) => text);
  return [lasting, [...titles, ...lasting], [...titles, ...all]].map((more) => {
    const recorded = [...new Set([best.target.within ?? '', ...more.map(spell)])].slice(0, 20);
    return { ...best, anchor: { ...best.anchor, recorded } };
  });
}

/** An element with no equal today may have one tomorrow, so the title above it is kept. */
function byPlace(page: PageIndex, element: ViewElement, bare: Sighted, [title]: string[]): Sighted {
  const section = page.landmarksOf(element).sectionTitleOf(element);
  const under = section ?? title;
  if (under === undefined || page.isBoilerplate(element)) return bare;
  return section && (FIELDS.test(element.role) || bare.anchor.dialog)
    ? { ...bare, target: { ...bare.target, within: spell(section) }, kind: 'context' }
    : { ...bare, anchor: { ...bare.anchor, under: spell(under) } };
}

function isNotice(page: PageIndex, element: ViewElement, inDialog: boolean): boolean {
  if (!/^(button|link|clickable)$/.test(element.role)) return false;
  const { words, dialogWords = [] } = page.surroundingsOf(element);
  const isConsent = CONSENT.test([element.name, ...[...words, ...dialogWords].map(({ text }) => text)].join(' '));
  if (DISMISSING.test(element.name))
    return inDialog || isConsent || /^(dismiss|got it|no,? thanks)/i.test(element.name);
  return isConsent && AGREEING.test(element.name);
}
