import { comparable } from '../../../base/text.ts';
import { isSentence } from '../../../guard/app-news.ts';
import type { Target } from '../../../protocol/action.ts';
import type { Anchor, Sighted } from '../../../protocol/trace.ts';
import { asPlainText } from '../filling.ts';
import type { ParamNames } from './param-names.ts';

const FIELDS = /^(textbox|searchbox|combobox|spinbutton|listbox|slider)$/;
const TICKS = /^(checkbox|radio|switch)$/;
const SELECTING = /^(select|mark|choose)\b/i;
const ECHOING = /^(option|link|menuitem|treeitem|clickable|text)$/;

export interface Anchored {
  target: Target;
  anchor: Anchor;
}

/** Writes the targets of an export, in order, and makes a parameter of each record that they are in. */
export class Anchoring {
  readonly #params: ParamNames;
  /** The keys of the records in which something other than a field was used. */
  readonly #records: Set<string>;
  /** Whether a parameter has led to the page, whose titles may then be those of any record. */
  #isPageChosen = false;
  #isRecordChosen = false;
  readonly #used = new Map<string, string>();

  constructor(params: ParamNames, all: Sighted[]) {
    this.#params = params;
    const inRecords = all.filter(({ kind, target }) => kind === 'record' && !FIELDS.test(target.role));
    this.#records = new Set(inRecords.map(({ target }) => target.within ?? ''));
  }

  noteNewAddress(): void {
    this.#isPageChosen = false;
    this.#isRecordChosen = false;
  }

  noteSubmit(): void {
    this.#isPageChosen = true;
  }

  /** The rows of a form are its labels, though they are laid out like records. */
  isLabel({ kind, anchor, target: { role, name, within = '' } }: Sighted): boolean {
    if (kind !== 'record') return kind === 'label';
    // A box that selects a row is named "Select", or after that row. A setting has words of its own.
    if (TICKS.test(role)) return !anchor.column && isSentence(name) && !name.includes(within) && !SELECTING.test(name);
    const isNamedByRow = name === '' || comparable(name).startsWith(comparable(within));
    return FIELDS.test(role) && !this.#records.has(within) && isNamedByRow;
  }

  /** A lone box is a record, unless it is a notice, or the page of a record that was chosen by another key. */
  #settle(sighted: Sighted): Sighted {
    if (sighted.kind !== 'card') return sighted;
    const { within = '' } = sighted.target;
    const isKnown = this.#used.has(within) || this.#params.find(within) !== undefined;
    if (!sighted.isNotice && (isKnown || !this.#isRecordChosen)) return { ...sighted, kind: 'record' };
    return { ...sighted, kind: 'context', anchor: { ...sighted.anchor, recorded: [within] } };
  }

  write(seen: Sighted): Anchored {
    const sighted = this.#settle(seen);
    const { target, anchor, kind } = sighted;
    const isRecord = kind === 'record' && !this.isLabel(sighted) && !this.#params.isFull;
    const written = isRecord ? this.#byRecord(sighted) : this.#byLabel(sighted);
    this.#isPageChosen ||= isRecord;
    this.#isRecordChosen ||= isRecord;
    // A suggestion or a search result that repeats what was typed follows that parameter.
    const plain = asPlainText(target.name);
    const name = isRecord
      ? written.target.name
      : ECHOING.test(target.role)
        ? (this.#params.find(plain) ?? plain)
        : plain;
    const { under: title, ...rest } = written.anchor;
    const under = title !== undefined && !this.#params.isEchoedIn(title) && { under: title };
    const kept = Object.fromEntries(Object.entries({ ...rest, ...under }).filter(([, value]) => value !== undefined));
    return {
      target: { ...written.target, name },
      anchor: Object.keys(kept).length > 0 ? kept : { of: anchor.of ?? 1 },
    };
  }

  #byLabel({ target, anchor, kind }: Sighted): Anchored {
    const { within, ...bare } = target;
    if (within === undefined) return { target, anchor };
    if (kind === 'context' && this.#mayVary(within))
      return { target: bare, anchor: { dialog: anchor.dialog, under: within } };
    const { under, recorded, ...rest } = anchor;
    // A field that has left its section must not be found in another.
    const isBound = recorded && under !== undefined && !this.#mayVary(under);
    return {
      target: { ...target, within: asPlainText(within) },
      anchor: isBound ? { ...rest, recorded: [...recorded.slice(0, 19), under] } : anchor,
    };
  }

  #mayVary(title: string): boolean {
    return this.#isPageChosen || this.#params.isEchoedIn(title) || /\d/.test(title.replace(/^~\w+$/, ''));
  }

  /** A record that was searched for, or just entered, follows that parameter. */
  #byRecord({ target, anchor, keys = [] }: Sighted): Anchored {
    const best = { text: target.within ?? '', column: anchor.column };
    const known = (text: string): string | undefined => this.#used.get(text) ?? this.#params.find(text);
    const { text, column } = [best, ...keys].find((key) => known(key.text)) ?? best;
    const within = known(text) ?? this.#params.add(column ?? 'record', text);
    this.#used.set(text, within);
    const others = (anchor.recorded ?? []).filter((words) => words !== text && !this.#params.isEchoedIn(words));
    const parts = target.name.split(text).map(asPlainText);
    const name = text.length > 2 || target.name === text ? parts.join(within) : asPlainText(target.name);
    return { target: { ...target, name, within }, anchor: { ...anchor, column, recorded: [text, ...others] } };
  }
}
