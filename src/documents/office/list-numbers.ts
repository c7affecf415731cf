import { shownIn } from '../symbol-fonts.ts';
import { child, childrenNamed, property, type XmlElement } from './xml.ts';

const LEVELS = 9;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
/** Above this, letters and numerals would grow without bound, so digits are used. */
const MAX_SPELLED = 4000;

/** A DOCX file stores no list numbers, only the rules for counting. This counts as the paragraphs go by. */
export class ListNumbers {
  readonly #lists = new Map<string | undefined, XmlElement>();
  readonly #definitions = new Map<string | undefined, XmlElement>();
  /** Lists that share a definition count on from each other, unless one says where it starts. */
  readonly #counts = new Map<XmlElement, (number | undefined)[]>();
  readonly #begun = new Set<string>();

  constructor(numbering: XmlElement[]) {
    for (const element of numbering) {
      if (element.name === 'num') this.#lists.set(element.attributes.numId, element);
      else this.#definitions.set(element.attributes.abstractNumId, element);
    }
  }

  /** Returns the indent and the mark of the list's next item, such as "  2.1. ". */
  next(listId: string, givenLevel: string | undefined, styleId: string | undefined): string {
    const list = this.#lists.get(listId);
    const definition = this.#findDefinition(list);
    if (!definition) return '';
    const levels = childrenNamed(definition, 'lvl');
    const ofStyle = levels.find((each) => styleId && property(each, 'pStyle') === styleId)?.attributes.ilvl;
    const level = Math.min(LEVELS - 1, Math.max(0, Number(givenLevel ?? ofStyle) || 0));
    const at = (elements: XmlElement[], index: number) => elements.find((each) => each.attributes.ilvl === `${index}`);
    const overrideOf = (index: number) => at(childrenNamed(list, 'lvlOverride'), index);
    const ruleOf = (index: number) => child(overrideOf(index), 'lvl') ?? at(levels, index);
    const startOf = (index: number): number =>
      Number(property(overrideOf(index), 'startOverride') ?? property(ruleOf(index), 'start') ?? 0);

    const counts = this.#counts.get(definition) ?? [];
    const startsAnew = !this.#begun.has(`${listId} ${level}`) && child(overrideOf(level), 'startOverride');
    const last = startsAnew ? undefined : counts[level];
    for (let index = 0; index < level; index++) counts[index] ??= startOf(index);
    counts[level] = last === undefined ? startOf(level) : last + 1;
    for (let index = level + 1; index < LEVELS; index++) {
      if (level < Number(property(ruleOf(index), 'lvlRestart') ?? index)) counts[index] = undefined;
    }
    this.#counts.set(definition, counts);
    this.#begun.add(`${listId} ${level}`);

    const rule = ruleOf(level);
    const template = property(rule, 'numFmt') === 'bullet' ? bulletOf(rule) : (property(rule, 'lvlText') ?? '');
    const mark = template.replace(/%([1-9])/g, (_, place: string) => {
      const index = Number(place) - 1;
      return spell(counts[index] ?? startOf(index), child(rule, 'isLgl') ? '' : property(ruleOf(index), 'numFmt'));
    });
    return mark && `${'  '.repeat(level)}${mark} `;
  }

  /** A definition may only name a list style, whose levels are in another definition. */
  #findDefinition(list: XmlElement | undefined): XmlElement | undefined {
    const own = list && this.#definitions.get(property(list, 'abstractNumId'));
    const style = property(own, 'numStyleLink');
    return style ? [...this.#definitions.values()].find((each) => property(each, 'styleLink') === style) : own;
  }
}

/** A bullet that is a box, a tick or a cross says something about its item. */
function bulletOf(rule: XmlElement | undefined): string {
  const sign = shownIn(child(rule, 'rPr', 'rFonts')?.attributes.ascii, property(rule, 'lvlText') ?? '');
  return /^[☐☑☒✓✔✗✘]$/.test(sign) ? sign : '-';
}

function spell(count: number, format = 'decimal'): string {
  if (format === 'none') return '';
  if (format === 'decimalZero') return String(count).padStart(2, '0');
  if (!(count >= 1 && count < MAX_SPELLED) || !/^(upper|lower)(Letter|Roman)$/.test(format)) return String(count);
  const letter = String.fromCharCode(97 + ((count - 1) % 26));
  const lower = format.endsWith('Roman') ? toRoman(count) : letter.repeat(Math.ceil(count / 26));
  return format.startsWith('upper') ? lower.toUpperCase() : lower;
}

function toRoman(count: number): string {
  const [numeral, value] = ROMAN.find(([, each]) => each <= count) ?? [];
  return numeral && value ? numeral + toRoman(count - value) : '';
}
