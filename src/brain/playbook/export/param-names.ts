import { comparable, escapeRegExp } from '../../../base/text.ts';
import { MAX_PARAMS } from '../playbook.ts';

/** The parameters of an export, each named by the label of its field or column. */
export class ParamNames {
  readonly defaults = new Map<string, string | null>();
  readonly #secrets: Set<string>;

  constructor(secrets: string[]) {
    this.#secrets = new Set(secrets);
  }

  get isFull(): boolean {
    return this.defaults.size >= MAX_PARAMS;
  }

  /** Returns the placeholder. The same label and value share a parameter, and one with no default is never shared. */
  add(label: string, value: string | null): string {
    const stem = toName(label);
    const isTaken = (name: string): boolean =>
      this.#secrets.has(name) || (this.defaults.has(name) && (value === null || this.defaults.get(name) !== value));
    let name = stem;
    for (let suffix = 2; isTaken(name); suffix++) name = `${stem}_${suffix}`;
    this.defaults.set(name, value);
    return `{{${name}}}`;
  }

  /** Returns the placeholder of the one parameter that has this value. Two that have it may differ next time. */
  find(value: string): string | undefined {
    const [name, other] = [...this.defaults].flatMap(([each, text]) =>
      text && comparable(text) === comparable(value) ? [each] : [],
    );
    return name !== undefined && other === undefined ? `{{${name}}}` : undefined;
  }

  /** Returns the words with a placeholder in place of the longest value that they repeat. */
  follow(words: string): string {
    const isRepeated = (value: string): boolean =>
      value.length > 2 && new RegExp(`(?<![\\p{L}\\d])${escapeRegExp(value)}(?![\\p{L}\\d])`, 'u').test(words);
    const [value] = this.values.filter(isRepeated).sort((one, other) => other.length - one.length);
    const placeholder = value && this.find(value);
    return value && placeholder ? words.replaceAll(value, placeholder) : words;
  }

  get values(): string[] {
    return [...this.defaults.values()].flatMap((text) => (text?.trim() ? [text.trim()] : []));
  }

  /** Whether these words hold the value of a parameter, and so may read otherwise next time. */
  isEchoedIn(words: string): boolean {
    return this.values.some((value) => value.length > 1 && comparable(words).includes(comparable(value)));
  }
}

function toName(label: string): string {
  const plain = label
    .replace(/(?<=\S)\s*\((required|optional|mandatory)\)/i, '')
    .normalize('NFKD')
    .replace(/(?<=[a-z])\p{M}+/giu, '')
    .normalize('NFC')
    .toLowerCase();
  const words = plain.match(/\p{L}[\p{L}\p{M}\d]*/gu) ?? ['text'];
  return words
    .slice(0, 4)
    .join('_')
    .slice(0, 50)
    .replace(/\p{Cs}$/u, '');
}
