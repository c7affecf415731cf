import { comparable } from '../../base/text.ts';
import type { Target } from '../../protocol/action.ts';
import type { Anchor, Sighted } from '../../protocol/trace.ts';
import { isSameWording } from '../browser/observation/anchor-matching.ts';
import { spell } from '../browser/observation/anchor-writing.ts';
import { type Scrub, shownName } from '../browser/observation/element-text.ts';
import type { Words } from '../browser/observation/outline.ts';
import { isCode, isPassing, isWording, rankKeys } from '../browser/observation/record-keys.ts';
import { matchesOf } from '../browser/observation/targets.ts';
import { WindowIndex } from './window-index.ts';
import { isInPage, type WindowControl, type WindowView } from './window-view.ts';

const MAX_RECORDED = 6;
const MAX_WORDS_AROUND = 12;
/** A tab is one of a list, but no record. */
const NO_RECORD = /^(tab|menu|menuitem\w*)$/;

/** Writes and reads the anchors of one reading of a window, by the browser tier's rules. */
export class WindowAnchors {
  readonly #view: WindowView;
  readonly #index: WindowIndex;
  readonly #scrub: Scrub;

  constructor(view: WindowView, scrub: Scrub, index = new WindowIndex(view)) {
    this.#view = view;
    this.#index = index;
    this.#scrub = scrub;
  }

  /** Returns the controls that a target means, before its `nth` chooses among them. */
  find({ role, name, within }: Target, { recorded = [] }: Anchor): WindowControl[] {
    const all = matchesOf(this.#view.controls, { role, name }, this.#scrub);
    const named = all.some(isInPage) ? all.filter(isInPage) : all;
    if (within === undefined) return named;
    const isKey = (text: string): boolean => comparable(text) === comparable(within);
    const guards = recorded.some(isKey) ? recorded : [];
    return named.filter((control) => {
      const texts = this.#textsOf(control);
      return texts.some(isKey) && guards.every((kept) => texts.some((text) => isSameWording(kept, text)));
    });
  }

  /** Returns the words of a control's record and of its neighbours, in the form in which an anchor keeps them. */
  describeAround(control: WindowControl, twins: WindowControl[]): string[] {
    const place = twins.indexOf(control);
    const wordsAt = (at: number): string[] => {
      const twin = twins[at];
      const texts = twin ? [this.#scrub(this.#index.textBefore(twin)), ...this.#textsOf(twin)] : [];
      return texts.filter(Boolean).slice(0, MAX_WORDS_AROUND);
    };
    return [...wordsAt(place - 1), '^', ...wordsAt(place), ...wordsAt(place + 1)];
  }

  /** Works out how a later run can find this control again, or stop, in a window that has changed. */
  sight(control: WindowControl): Sighted | undefined {
    const target = { role: control.role, name: shownName(control, this.#scrub) };
    const named = this.find(target, {});
    if (!named.includes(control)) return undefined;
    const isRecord = (control.isInItem || named.length > 1) && !NO_RECORD.test(control.role);
    const chosen = (isRecord ? this.#listByRecord(control, target) : []).find((each) => {
      const [first, other] = this.find(each.target, each.anchor);
      return first === control && !other;
    });
    if (chosen || named.length === 1) return chosen ?? { target, anchor: {} };
    const around = this.describeAround(control, named).map(spell);
    return { target: { ...target, nth: named.indexOf(control) }, anchor: { of: named.length, around }, kind: 'label' };
  }

  #listByRecord(control: WindowControl, target: Target): Sighted[] {
    const words = this.#wordsOf(control);
    const lasting = words.filter((each) => isWording(each) && !isPassing(each.text)).map(({ text }) => text);
    return rankKeys(words, control, () => undefined).map(({ text }) => {
      // A code names one record for good. A name may come to be another record's too.
      const guards = isCode(text, undefined) ? [] : lasting.filter((each) => each !== text).map(spell);
      const recorded = [text, ...new Set(guards)].slice(0, MAX_RECORDED);
      return { target: { ...target, within: text }, anchor: { recorded }, kind: 'record' };
    });
  }

  #wordsOf(control: WindowControl): Words[] {
    return this.#index.wordsOf(control).map((each) => ({ ...each, text: this.#scrub(each.text) }));
  }

  #textsOf(control: WindowControl): string[] {
    return this.#wordsOf(control).map(({ text }) => text);
  }
}
