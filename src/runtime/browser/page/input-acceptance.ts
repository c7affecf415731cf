import type { Fields } from './fields.ts';
import type { Names } from './names.ts';
import type { Field, InputAcceptance, Obstacle } from './reading.ts';
import type { Tree } from './tree.ts';

/** Tells whether fields accepted what was typed. It compares inside the page, so that a password need not leave it. */
export function createInputAcceptance(tree: Tree, names: Names, fields: Fields) {
  const NUMBER = /^-?\d+(\.\d+)?$/;
  /** The most that one box of a split code or card number holds. */
  const BOX_CHARS = 4;
  const { contentOf, kindOf } = fields;
  let earlier = { content: '', hasHadInput: false };

  function noteContent(id: number): Obstacle | undefined {
    const element = tree.byId(id);
    const noted = { content: element ? contentOf(element) : '', hasHadInput: false };
    earlier = noted;
    element?.addEventListener('input', () => Object.assign(noted, { hasHadInput: true }), { once: true });
    return fields.obstacleTo(element);
  }

  /** Focuses a field and selects its content, so that what is typed next replaces it. */
  function selectContent(id: number): Obstacle | { isEmpty: boolean; field: Field } {
    const pointed = tree.byId(id);
    if (!(pointed instanceof HTMLElement)) return { obstacle: 'gone' };
    const wasVisible = pointed.checkVisibility();
    pointed.focus({ preventScroll: true });
    const focused = tree.focused();
    const isField = focused !== null && /^lines?$/.test(kindOf(focused));
    // A search box is often replaced by a scripted one when it is first focused.
    const element = isField && wasVisible && !pointed.checkVisibility() ? focused : pointed;
    const obstacle = noteContent(tree.idOf(element));
    if (obstacle) return obstacle;
    if (!isField || !tree.contains(focused, element)) return { obstacle: 'unfocusable' };
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
    else getSelection()?.selectAllChildren(element);
    return { isEmpty: contentOf(element) === '', field: fields.describe(element) };
  }

  function isFull(element: Element): boolean {
    const { maxLength = -1 } = element as HTMLInputElement;
    return maxLength >= 0 && contentOf(element).length >= maxLength;
  }

  /** Tells whether the newly focused field replaces the last one (`successor`) or continues it (`next box`). */
  function findRelation(fromId: number, toId: number): 'successor' | 'next box' | undefined {
    const [from, to] = [tree.byId(fromId), tree.byId(toId)];
    if (!to || !/^lines?$/.test(kindOf(to))) return undefined;
    if (!from || (contentOf(from).length > 1 && contentOf(from) === contentOf(to))) return 'successor';
    const isLayer = (each: Element): boolean =>
      each.matches('dialog, [role$=dialog], [popover]') || getComputedStyle(each).position === 'fixed';
    if (tree.closest(from, isLayer) !== tree.closest(to, isLayer)) return undefined;
    const isBeside = Math.abs(from.getBoundingClientRect().top - to.getBoundingClientRect().top) < 5;
    return isFull(from) || (isBeside && contentOf(from).length <= BOX_CHARS) ? 'next box' : undefined;
  }

  /** Keeps only letters and digits, which a field's reformatting does not change. */
  function essenceOf(text: string): string {
    const plain = text.normalize('NFKD').toLowerCase();
    return plain.replace(/[^\p{L}\p{N}]/gu, '');
  }

  /** Code editors and terminals take keys through a text area that is out of sight, and empty it. */
  function isRelay(element: Element): boolean {
    if (element.localName !== 'textarea') return false;
    const boxes = [element, tree.parentOf(element) ?? element].map((each) => each.getBoundingClientRect());
    return getComputedStyle(element).opacity === '0' || boxes.some(({ width, height }) => width < 5 || height < 5);
  }

  function compare(held: string, typed: string): InputAcceptance {
    const [kept, wanted] = [essenceOf(held), essenceOf(typed)];
    if (NUMBER.test(held) && NUMBER.test(typed) && /[.-]/.test(typed)) {
      if (Number(held) === Number(typed)) return 'changed';
      if (kept === wanted) return 'part';
    }
    // A field for tags empties itself at each separator.
    if (held === '') return /[,;]$/.test(typed) ? 'emptied' : 'refused';
    if (typed.startsWith(held) && !/[,;]$/.test(typed)) return 'part';
    if (wanted !== '' && kept.includes(wanted)) return 'changed';
    // A field may also drop earlier tags, a country code or leading zeros.
    if (kept !== '' && wanted.endsWith(kept) && /^[+0]|[,;]/.test(typed)) return 'changed';
    if (held === names.tidy(earlier.content)) return 'refused';
    return kept.length < wanted.length ? 'part' : 'changed';
  }

  /** `ids` are all the boxes that the text filled. Unless `isWhole`, the text was added to their content. */
  function checkAcceptance(ids: number[], text: string, isWhole: boolean): InputAcceptance {
    const elements = ids.flatMap((id) => tree.byId(id) ?? []);
    const last = elements.at(-1);
    if (!last || elements.length < ids.length) return 'taken';
    const content = elements.map(contentOf).join('');
    const [held, typed] = [names.tidy(content), names.tidy(text)];
    if (held === typed) return 'taken';
    const isUntouched = content === earlier.content && !earlier.hasHadInput;
    if (isRelay(last)) return isWhole && isUntouched ? 'refused' : 'taken';
    if (isUntouched && text !== '') return 'refused';
    if (!isWhole) return isFull(last) && !essenceOf(held).includes(essenceOf(typed)) ? 'part' : 'taken';
    const isNumberField = (last as HTMLInputElement).type === 'number';
    return isNumberField && held === '' ? 'refused' : compare(held, typed);
  }

  return { noteContent, selectContent, findRelation, checkAcceptance };
}
