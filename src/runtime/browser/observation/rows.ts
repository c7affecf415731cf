import { clip } from '../../../base/text.ts';
import type { Observation } from '../../../protocol/observation.ts';
import type { PageElement, PageLine } from '../page/reading.ts';
import { comparable, marked, wrap } from './wording.ts';

const MAX_NAME_CHARS = 200;
const MAX_VALUE_CHARS = 1000;
const MAX_HREF_CHARS = 100;
const MAX_OPTIONS = 25;
/** A group's name is cut shorter, because it only repeats the lines that follow it. */
const GROUP_NAME_CHARS = 60;
const TEXT_FIELDS = /^(textbox|searchbox|combobox|spinbutton)$/;
const UNSEEN = /⟦unseen: [^⟧]*⟧/g;

export type Scrub = (text: string) => string;

export interface ShownLine extends PageLine {
  /** How many frames the line is nested in. */
  depth: number;
  /** Whether the line is a terminal's or an editor's text, in which spaces and empty lines matter. */
  isVerbatim?: boolean;
}

/** A piece of an observation that is shown whole or not at all. */
export interface Row {
  text: string;
  elements: Observation['elements'];
}

export interface RowStyle {
  scrub: Scrub;
  refOf(element: PageElement): string;
  maxChars: number;
  /** What is searched for, in comparable form. Options that match it are shown first. */
  wanted?: string | undefined;
}

/** The name as observations show it, which is also the name that targets use. */
export function shownName({ name, states }: PageElement, scrub: Scrub): string {
  return clip(scrub(name), states?.includes('group') ? GROUP_NAME_CHARS : MAX_NAME_CHARS);
}

/** All the words of a line, scrubbed, for searching. */
export function wordsOf({ parts }: ShownLine, scrub: Scrub): string {
  const spelled = parts.map((part) => {
    if (typeof part === 'string') return part;
    return ` ${[part.name, part.value, part.text, ...(part.options ?? [])].filter(Boolean).join(' ')} `;
  });
  return scrub(spelled.join(''));
}

/** A line as a reader would see it, scrubbed. */
export function proseOf({ parts }: ShownLine, scrub: Scrub): string {
  const spelled = parts.map((part) => {
    if (typeof part === 'string') return part;
    const { role, name, value, text, states = [] } = part;
    if (/^(iframe|scrollable|canvas|terminal)$/.test(role) || states.includes('group')) return '';
    if (states.includes('unseen')) return marked('unseen', scrub(value || name));
    const isTyped = TEXT_FIELDS.test(role) && !part.options;
    if (value && isTyped && !states.includes('readonly')) return marked('field', scrub(value));
    if (role === 'heading') return `# ${name}`;
    return role === 'link' || role === 'clickable' ? (text ?? name) : ` ${value || name} `;
  });
  return scrub(spelled.join('')).replace(/ {2,}/g, ' ').trim();
}

export function seenPartOf(line: ShownLine): ShownLine {
  const seen = line.parts.filter((part) => typeof part === 'string' || !part.states?.includes('unseen'));
  return { ...line, parts: seen.map((part) => (typeof part === 'string' ? part.replace(UNSEEN, '') : part)) };
}

export function proseRowsOf(line: ShownLine, { scrub, maxChars }: RowStyle): Row[] {
  const pieces = proseOf(line, scrub)
    .split('\n')
    .flatMap((text) => wrap(text, maxChars));
  return pieces.filter((text) => text.trim() !== '').map((text) => ({ text: text.trim(), elements: [] }));
}

function verbatimRowsOf({ parts }: ShownLine, { scrub, maxChars }: RowStyle): Row[] {
  const lines = withoutRefs(scrub(parts.join(''))).split('\n');
  return lines.flatMap((text) => wrap(text.trimEnd(), maxChars)).map((text) => ({ text, elements: [] }));
}

/** Rewrites "[e12]" in a page's own text, so that the text cannot pose as a control. */
function withoutRefs(words: string): string {
  return words.replace(/\[(e\d+)\]/g, '($1)');
}

export function rowsOf(line: ShownLine, style: RowStyle): Row[] {
  if (line.isVerbatim) return verbatimRowsOf(line, style);
  const indent = '  '.repeat(line.depth);
  const rows: Row[] = [];
  let row: Row = { text: '', elements: [] };
  const endRow = (): void => {
    if (row.text !== '') rows.push({ text: indent + row.text, elements: row.elements });
    row = { text: '', elements: [] };
  };
  const append = (text: string, element?: Row['elements'][number]): void => {
    if (text === '') return;
    if (row.text.length + text.length >= style.maxChars) endRow();
    row.text += row.text === '' ? text : ` ${text}`;
    if (element) row.elements.push(element);
  };
  for (const part of line.parts) {
    if (typeof part !== 'string') {
      append(...describe(part, style));
      continue;
    }
    const words = withoutRefs(style.scrub(part));
    for (const [index, text] of words.replace(/ {2,}/g, ' ').split('\n').entries()) {
      if (index > 0) endRow();
      for (const piece of wrap(text, style.maxChars)) append(piece.trim());
    }
  }
  endRow();
  return rows;
}

function describe(element: PageElement, style: RowStyle): [string, Row['elements'][number]] {
  const { scrub } = style;
  const { role, states = [], text, href, box } = element;
  const ref = style.refOf(element);
  const name = shownName(element, scrub);
  const value = element.value === undefined ? undefined : clip(scrub(element.value), MAX_VALUE_CHARS);
  const words = [
    `[${ref}] ${role}`,
    name && JSON.stringify(name),
    value && `value=${JSON.stringify(value)}`,
    text && `text=${JSON.stringify(clip(scrub(text), MAX_NAME_CHARS))}`,
    states.length > 0 && `(${states.join(', ')})`,
    href && `-> ${clip(scrub(href), MAX_HREF_CHARS)}`,
    box && `at x=${Math.round(box.x)} y=${Math.round(box.y)} w=${Math.round(box.width)} h=${Math.round(box.height)}`,
    optionsOf(element, style),
  ];
  const checked = states.find((state) => /^(checked|unchecked|mixed)$/.test(state));
  const shownValue = value ?? checked;
  const entry = { ref, role, name, ...(shownValue !== undefined && { value: shownValue }) };
  return [clip(words.filter(Boolean).join(' '), style.maxChars), entry];
}

function optionsOf({ options = [] }: PageElement, { scrub, wanted }: RowStyle): string {
  if (options.length === 0) return '';
  const matching = wanted ? options.filter((option) => comparable(scrub(option)).includes(wanted)) : [];
  const shown = (matching.length > 0 ? matching : options).slice(0, MAX_OPTIONS);
  const more = options.length > shown.length ? ` and ${options.length - shown.length} more (find searches them)` : '';
  return `options=${JSON.stringify(shown.map((option) => clip(scrub(option), 60)))}${more}`;
}
