import { isSamePane, isSameRecord, type Referable, type Sighting, steady } from '../browser/observation/identity.ts';
import type { Words } from '../browser/observation/outline.ts';
import type { Surroundings } from '../browser/observation/records.ts';
import { isInPage, type WindowControl, type WindowView } from './window-view.ts';

/** In a longer list of equal controls, only this many on each side are compared. */
const NEAR_EQUALS = 25;
const MAX_RECORD_WORDS = 100;

/** `home` is the window and the page that a control is in. A ref never follows a control out of them. */
export type ShownControl = Referable & { home: string };

function shownOf({ id, role, name, ancestors, documentId }: WindowControl): ShownControl {
  return { id, role, name, home: `${ancestors[0]} ${documentId}` };
}

function keyOf({ home, role, name }: ShownControl): string {
  return `${home} ${role} ${steady(name)}`;
}

/** Looks up what tells the controls of one reading of a window apart, so that refs keep the browser tier's rules. */
export class WindowIndex {
  readonly #equals = new Map<string, WindowControl[]>();
  readonly #byText = new Map<string, WindowControl>();
  readonly #words = new Map<WindowControl, Words[]>();
  readonly #spellings = new Map<WindowControl, string>();
  readonly #textsBefore = new Map<unknown, string>();

  constructor(view: WindowView) {
    for (const control of view.controls) {
      const key = keyOf(shownOf(control));
      if (!this.#equals.get(key)?.push(control)) this.#equals.set(key, [control]);
      for (const text of [control.name, control.value]) if (text) this.#byText.set(text.trim(), control);
    }
    let last = '';
    for (const part of view.lines.flatMap(({ parts }) => parts)) {
      if (typeof part !== 'string') this.#textsBefore.set(part, last);
      else if (/\p{L}/u.test(part)) last = steady(part);
    }
  }

  sightingOf(control: WindowControl): Sighting<ShownControl> {
    const element = shownOf(control);
    const others = this.#equalsNear(control);
    const spelled = this.#spell(control);
    const hasTwin = others.some((other) => this.#spell(other) === spelled);
    return {
      element,
      surroundings: this.#surroundingsOf(control, others),
      fingerprint: hasTwin ? undefined : `${keyOf(element)}${spelled}`,
      hasEquals: others.length > 0,
      neighbours: hasTwin ? this.textBefore(control) : '',
    };
  }

  /** Returns the one control that stands where a redraw has removed or reused the one that was shown. */
  successorOf(shown: Sighting<ShownControl>, touched: Sighting<ShownControl>[]): WindowControl | undefined {
    const { element, surroundings, fingerprint } = shown;
    if (!surroundings || fingerprint === undefined) return undefined;
    const [found, other] = (this.#equals.get(keyOf(element)) ?? []).filter((each) => {
      const now = this.#surroundingsOf(each, []);
      return isSameRecord(surroundings, now, touched) && isSamePane(shown, now, touched);
    });
    return other ? undefined : found;
  }

  textBefore(control: WindowControl): string {
    return this.#textsBefore.get(control) ?? '';
  }

  #equalsNear(control: WindowControl): WindowControl[] {
    const equals = this.#equals.get(keyOf(shownOf(control))) ?? [];
    const place = equals.indexOf(control);
    return equals.slice(Math.max(0, place - NEAR_EQUALS), place + NEAR_EQUALS).filter((each) => each !== control);
  }

  #surroundingsOf(control: WindowControl, others: WindowControl[]): Surroundings {
    const words = this.wordsOf(control);
    if (others.length === 0 && !control.isInItem) {
      const [first] = words;
      const opening = first && (!first.from || first.from.role === 'heading') ? [first] : [];
      return { words, distinct: [], panes: isInPage(control) ? [{ opening, words }] : [] };
    }
    const shared = new Set(others.flatMap((other) => this.wordsOf(other).map(({ text }) => text)));
    const distinct = words.filter(({ text }) => !shared.has(text));
    return { words, distinct, item: control.isInItem ? 'marked' : 'repeated' };
  }

  /** The words of the innermost record that says more than the control itself does. */
  wordsOf(control: WindowControl): Words[] {
    const known = this.#words.get(control);
    if (known) return known;
    const isOther = (text: string): boolean => text !== '' && text !== control.name && text !== control.value?.trim();
    // Outside its rows, a program's controls mean the same whatever its window shows.
    const isBound = isInPage(control) || control.isInItem;
    const othersIn = (record = ''): string[] =>
      record
        .split('\n')
        .map((text) => text.trim())
        .filter(isOther);
    const words = othersIn(isBound ? control.findRecord((record) => othersIn(record).length > 0) : '')
      .slice(0, MAX_RECORD_WORDS)
      .map((text, at): Words => {
        const from = this.#byText.get(text);
        // Only this much of a control is kept, since a ref would otherwise hold on to its whole window.
        return { text, at, ...(from && { from: { id: from.id, role: from.role, name: from.name } }) };
      });
    this.#words.set(control, words);
    return words;
  }

  #spell(control: WindowControl): string {
    const spelled =
      this.#spellings.get(control) ?? this.wordsOf(control).reduce((all, { text }) => `${all}\n${steady(text)}`, '');
    this.#spellings.set(control, spelled);
    return spelled;
  }
}
