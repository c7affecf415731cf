import type { Fields } from './fields.ts';
import type { Field, InputAcceptance, Obstacle } from './reading.ts';
import type { compareValues } from './same-value.ts';
import type { Successors } from './successors.ts';
import type { Tree } from './tree.ts';

/** Tells whether fields accepted what was typed. It compares inside the page, so that a password need not leave it. */
export function createInputAcceptance(
  tree: Tree,
  fields: Fields,
  successors: Successors,
  compare: typeof compareValues,
) {
  /** The most that one box of a split code or card number holds. */
  const BOX_CHARS = 4;
  const BOX_PX = 90;
  const { contentOf, kindOf } = fields;
  let earlier = { content: '', hasHadInput: false };

  function isPlainField(element: Element | null | undefined): element is HTMLInputElement | HTMLTextAreaElement {
    return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  }

  function noteContent(id: number): Obstacle | undefined {
    const element = tree.byId(id);
    const noted = { content: element ? contentOf(element) : '', hasHadInput: false };
    earlier = noted;
    if (element) successors.remember(element);
    element?.addEventListener('input', () => Object.assign(noted, { hasHadInput: true }), { once: true });
    return fields.obstacleTo(element);
  }

  function selectAll(id: number): void {
    const element = tree.byId(id);
    if (isPlainField(element)) element.select();
    else if (element && !fields.isCodeEditor(element)) {
      getSelection()?.selectAllChildren(element);
      // An editor keeps its own copy of the selection, and the browser would tell it only after the next input.
      document.dispatchEvent(new Event('selectionchange'));
    }
  }

  /** Focuses a field and selects its content, so that what is typed next replaces it. */
  function selectContent(id: number): Obstacle | { isEmpty: boolean; field: Field } {
    const pointed = successors.current(id);
    if (!(pointed instanceof HTMLElement)) return { obstacle: 'gone' };
    const wasVisible = pointed.checkVisibility();
    (fields.inputOf(pointed) as HTMLElement).focus({ preventScroll: true });
    const focused = fields.focused();
    const isField = focused !== null && /^lines?$/.test(kindOf(focused));
    // A search box is often replaced by a scripted one when it is first focused.
    const element = isField && wasVisible && !pointed.checkVisibility() ? focused : pointed;
    const obstacle = noteContent(tree.idOf(element));
    if (obstacle) return obstacle;
    if (!isField || !tree.contains(focused, element)) return { obstacle: 'unfocusable' };
    selectAll(tree.idOf(element));
    return { isEmpty: contentOf(element) === '', field: fields.describe(element) };
  }

  function isFull(element: Element): boolean {
    const { maxLength = -1 } = element as HTMLInputElement;
    return maxLength >= 0 && contentOf(element).length >= maxLength;
  }

  function isBeside(one: Element, other: Element): boolean {
    return Math.abs(one.getBoundingClientRect().top - other.getBoundingClientRect().top) < 5;
  }

  /** Tells how likely it is that the page is about to pass the focus from this box of a split code to the next. */
  function willPassFocusOn(id: number): 'surely' | 'perhaps' | undefined {
    const box = tree.byId(id);
    if (!(box instanceof HTMLInputElement) || box !== tree.focused() || box.value === '') return undefined;
    if (!isFull(box) && (box.maxLength >= 0 || box.value.length > BOX_CHARS)) return undefined;
    const inputs = [...(box.getRootNode() as ParentNode).querySelectorAll('input')];
    const next = inputs.slice(inputs.indexOf(box) + 1).find((each) => kindOf(each) === 'line');
    if (!next) return undefined;
    if (isFull(box)) return 'surely';
    return isBeside(box, next) && (box.offsetWidth < BOX_PX || box.offsetWidth === next.offsetWidth)
      ? 'perhaps'
      : undefined;
  }

  /** If the page has drawn the field anew, gives the new one the focus and the caret, as the old one had them. */
  function followRedraw(id: number): void {
    const [old, fresh] = [successors.original(id), successors.current(id)];
    if (!old || old === fresh || !(fresh instanceof HTMLElement)) return;
    if (tree.focused() !== fresh && tree.focused() !== document.body) return;
    fresh.focus({ preventScroll: true });
    if (isPlainField(fresh) && fresh.selectionStart !== null) {
      const caret = isPlainField(old) && old.value === fresh.value ? old.selectionEnd : null;
      fresh.setSelectionRange(caret ?? fresh.value.length, caret ?? fresh.value.length);
    } else getSelection()?.modify('move', 'forward', 'documentboundary');
  }

  /** Tells whether the newly focused field replaces the last one (`successor`) or continues it (`next box`). */
  function findRelation(fromId: number, toId: number): 'successor' | 'next box' | undefined {
    const [from, to] = [successors.current(fromId), tree.byId(toId)];
    if (!to || !/^lines?$/.test(kindOf(to))) return undefined;
    successors.remember(to);
    const held = contentOf(from ?? successors.original(fromId) ?? to);
    if (from === to || (held === contentOf(to) && (!from || held.length > 1))) return 'successor';
    if (!from) return undefined;
    const isLayer = (each: Element): boolean =>
      each.matches('dialog, [role$=dialog], [popover]') || getComputedStyle(each).position === 'fixed';
    if (tree.closest(from, isLayer) !== tree.closest(to, isLayer)) return undefined;
    return isFull(from) || (isBeside(from, to) && held.length <= BOX_CHARS) ? 'next box' : undefined;
  }

  /** Terminals take keys through a text area that is out of sight, and empty it. */
  function isRelay(element: Element): boolean {
    if (element.localName !== 'textarea' || !element.isConnected) return false;
    const boxes = [element, tree.parentOf(element) ?? element].map((each) => each.getBoundingClientRect());
    return getComputedStyle(element).opacity === '0' || boxes.some(({ width, height }) => width < 5 || height < 5);
  }

  /** Whether the field has added a suggestion after the text, selected so that the next key replaces it. */
  function isSuggesting(element: Element, typed: string): boolean {
    if (!isPlainField(element) || element.selectionStart !== typed.length) return false;
    return element.value.length > typed.length && element.value.toLowerCase().startsWith(typed.toLowerCase());
  }

  /** Text that is added must be there in its order, though a mask may have put its own marks in between. */
  function checkAddition(content: string, text: string): InputAcceptance {
    const essenceOf = (each: string): string => each.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
    if (essenceOf(content).includes(essenceOf(text))) return 'taken';
    const verdict = compare(content, earlier.content + text);
    return verdict === 'different' ? 'part' : verdict;
  }

  /** `ids` are all the boxes that the text filled. Unless `isWhole`, the text was added to their content. */
  function checkAcceptance(ids: number[], text: string, isWhole: boolean): InputAcceptance {
    const elements = ids.flatMap((id) => successors.current(id) ?? successors.original(id) ?? []);
    const last = elements.at(-1);
    if (!last) return 'taken';
    const content = elements.map(contentOf).join('');
    // A page may take the field away, or hide it, once it has what it wanted.
    if (content === text || (content === '' && !last.checkVisibility())) return 'taken';
    const isUntouched = content === earlier.content && !earlier.hasHadInput;
    if (isRelay(last)) return isWhole && isUntouched ? 'refused' : 'taken';
    if (!isWhole) return isUntouched && text !== '' ? 'refused' : checkAddition(content, text);
    const verdict = compare(content, text);
    const isExactOnly = fields.isPassword(last) || /[\n\t]|^ /.test(kindOf(last) === 'lines' ? text + content : '');
    if (verdict === 'reformatted') return isExactOnly ? 'different' : verdict;
    if (verdict === 'emptied') return isUntouched || (last as HTMLInputElement).type === 'number' ? 'refused' : verdict;
    if (isSuggesting(last, text)) return 'suggesting';
    return content === earlier.content ? 'refused' : verdict;
  }

  return {
    noteContent,
    selectAll,
    selectContent,
    willPassFocusOn,
    followRedraw,
    findRelation,
    checkAcceptance,
    currentId(id: number): number | undefined {
      const element = successors.current(id);
      return element && tree.idOf(element);
    },
  };
}
