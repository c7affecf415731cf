import { formatRow } from '../../base/table-row.ts';
import { requireFewCells, requireFewChars } from '../limits.ts';
import { shownIn } from '../symbol-fonts.ts';
import type { OfficeArchive } from './archive.ts';
import { ListNumbers } from './list-numbers.ts';
import { joinRuns, type Run, styledRun } from './styled-runs.ts';
import { child, childrenNamed, isOn, property, type XmlElement } from './xml.ts';

const MAX_STYLE_DEPTH = 20;
const MAX_SPAN = 64;
const BLOCKS = ['p', 'tbl'];
/** Settings, tracked deletions, the codes of fields, and the second copy of a drawing that is kept for old programs. */
const UNSHOWN = /^(\w+Pr|del|moveFrom|instrText|Fallback|rt)$/;
const CHARACTERS = new Map(Object.entries({ tab: '\t', ptab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' }));
/** How the parts of an equation are set apart, so that one half does not read as 12. */
const EQUATION_SIGNS = new Map(Object.entries({ sup: '^…', sub: '_…', num: ' …', den: '/… ' }));

type Settings = (XmlElement | undefined)[];

export async function readWordDocument(archive: OfficeArchive, path: string): Promise<string> {
  const relations = await archive.relations(path);
  const pathsOf = (wanted: string): string[] =>
    relations.filter(({ type }) => type === wanted).map((each) => each.path);
  const numbers = new ListNumbers(await archive.elements(pathsOf('numbering')[0], ['abstractNum', 'num']));
  const writer = new BlockWriter(await archive.elements(pathsOf('styles')[0], ['style']), numbers);
  let chars = 0;

  async function readPart(partPath: string, names: string[], write: (element: XmlElement) => string[]) {
    const lines: string[] = [];
    await archive.visit(partPath, names, (element) => {
      for (const line of write(element)) {
        chars += line.length + 1;
        requireFewChars(chars);
        if (line.trim() || lines.at(-1)) lines.push(line.trim() && line);
      }
    });
    return lines.join('\n').trimEnd();
  }

  const sections = new Set([await readPart(path, BLOCKS, (block) => writer.lines(block))]);
  for (const kind of ['footnote', 'endnote', 'comment']) {
    for (const partPath of pathsOf(`${kind}s`))
      sections.add(await readPart(partPath, [kind], (each) => writer.note(each)));
  }
  for (const kind of ['header', 'footer']) {
    for (const partPath of pathsOf(kind)) {
      const text = await readPart(partPath, BLOCKS, (block) => writer.lines(block));
      sections.add(text && `[Page ${kind}] ${text}`);
    }
  }
  return [...sections].filter(Boolean).join('\n\n');
}

/** Writes paragraphs and tables as lines. They must come in the document's order, because lists are counted. */
class BlockWriter {
  readonly #styles: Map<string | undefined, XmlElement>;
  readonly #numbers: ListNumbers;
  /** The label of each note, by its kind and id. Ids are arbitrary, so notes are numbered as they are met. */
  readonly #noteLabels = new Map<string, string>();
  readonly #noteCounts = new Map<string, number>();
  #cells = 0;

  constructor(styles: XmlElement[], numbers: ListNumbers) {
    this.#styles = new Map(styles.map((style) => [style.attributes.styleId, style]));
    this.#numbers = numbers;
  }

  lines(element: XmlElement): string[] {
    if (element.name === 'p') return this.#paragraph(element);
    if (element.name === 'tbl') return ['', ...this.#table(element), ''];
    return findAll(element, BLOCKS).flatMap((block) => this.lines(block));
  }

  note(note: XmlElement): string[] {
    const label = this.#noteLabels.get(`${note.name} ${note.attributes.id}`);
    return label ? [`${label} ${this.lines(note).join('\n').trim()}`] : [];
  }

  #paragraph(paragraph: XmlElement): string[] {
    const own = child(paragraph, 'pPr');
    const styleId = property(own, 'pStyle');
    const settings = [own, ...this.#inherited(styleId, 'pPr')];
    const setting = (...path: string[]) => settings.map((each) => property(each, ...path)).find(Boolean);
    const text = joinRuns(this.#runs(paragraph, this.#inherited(styleId, 'rPr')));
    if (!text && (child(own, 'rPr', 'del') || child(own, 'rPr', 'moveFrom'))) return [];
    const listId = setting('numPr', 'numId');
    const mark = listId ? this.#numbers.next(listId, setting('numPr', 'ilvl'), styleId) : '';
    const heading = /^heading ([1-9])$/i.exec(property(this.#styles.get(styleId), 'name') ?? '')?.[1];
    return [heading && text ? `${'#'.repeat(Number(heading))} ${mark.trimStart()}${text}` : mark + text];
  }

  /** Returns the settings of a style and of those that it is based on, the nearest first. */
  #inherited(styleId: string | undefined, kind: 'pPr' | 'rPr'): Settings {
    const settings: Settings = [];
    for (let id = styleId; id && settings.length < MAX_STYLE_DEPTH; id = property(this.#styles.get(id), 'basedOn')) {
      settings.push(child(this.#styles.get(id), kind));
    }
    return settings;
  }

  #runs(element: XmlElement, outer: Settings): Run[] {
    if (element.name === 't') return [styledRun(element.text, outer)];
    if (/^sym(Ex)?$/.test(element.name)) return [{ ...styledRun('', outer), ...symbolRun(element) }];
    const text = this.#fixedText(element);
    if (text !== undefined) return [{ text }];
    const own = element.name === 'r' ? child(element, 'rPr') : undefined;
    const settings = own ? [own, ...this.#inherited(property(own, 'rStyle'), 'rPr'), ...outer] : outer;
    const runs = element.children.flatMap((each) => this.#runs(each, settings));
    const sign = runs.length > 0 && EQUATION_SIGNS.get(element.name);
    if (!sign) return runs;
    const part = joinRuns(runs);
    return [{ text: sign.replace('…', () => (/^[−-]?[\p{L}\p{N}.]*$/u.test(part) ? part : `(${part})`)) }];
  }

  /** Returns undefined for an element whose text is that of its children. */
  #fixedText(element: XmlElement): string | undefined {
    const { name, attributes } = element;
    if (UNSHOWN.test(name) || (name === 'r' && isOn(child(element, 'rPr', 'vanish')))) return '';
    if (name === 'txbxContent') return `\n${this.lines(element).join('\n')}\n`;
    if (name === 'checkBox') return isOn(child(element, 'checked') ?? child(element, 'default')) ? '[x]' : '[ ]';
    if (name === 'ddList') {
      return childrenNamed(element, 'listEntry')[Number(property(element, 'result') ?? 0)]?.attributes.val ?? '';
    }
    const noteKind = /^(footnote|endnote|comment)Reference$/.exec(name)?.[1];
    if (noteKind) return this.#labelNote(noteKind, attributes.id);
    return CHARACTERS.get(name);
  }

  #labelNote(kind: string, id: string | undefined): string {
    const count = (this.#noteCounts.get(kind) ?? 0) + 1;
    this.#noteCounts.set(kind, count);
    this.#noteLabels.set(`${kind} ${id}`, `[${kind} ${count}]`);
    return `[${kind} ${count}]`;
  }

  /** A merged cell's text stands in its first column, and the columns that it covers are left empty. */
  #table(table: XmlElement): string[] {
    const blanks = (count: number): string[] => Array.from({ length: Math.min(MAX_SPAN, count) }, () => '');
    const rows = findAll(table, ['tr'])
      .filter((row) => !child(row, 'trPr', 'del'))
      .map((row) => [
        ...blanks(Number(property(row, 'trPr', 'gridBefore'))),
        ...findAll(row, ['tc']).flatMap((cell) => [
          this.lines(cell).join('\n').trim(),
          ...blanks(Number(property(cell, 'tcPr', 'gridSpan')) - 1),
        ]),
      ]);
    const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
    this.#cells += width * rows.length;
    requireFewCells(this.#cells);
    return rows.map((cells) => formatRow(Array.from({ length: width }, (_, at) => cells[at] ?? '')));
  }
}

/** A sign that cannot be named still leaves a mark, so that the reader knows that something stands there. */
function symbolRun({ attributes: { font, char = '' } }: XmlElement): Run {
  const code = Number.parseInt(char, 16);
  const text = code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : '\uFFFD';
  return { text: shownIn(font, text).replace(/\p{Co}/u, '\uFFFD'), font: undefined };
}

/** Looks through wrappers, such as content controls and tracked insertions. */
function findAll(parent: XmlElement, names: string[]): XmlElement[] {
  return parent.children.flatMap((each) => {
    if (names.includes(each.name)) return [each];
    return UNSHOWN.test(each.name) ? [] : findAll(each, names);
  });
}
