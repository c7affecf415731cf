import type { Edge, Looks } from './looks.ts';
import type { PageElement, PageLine, ScreenRegion } from './reading.ts';

export type LineWriter = ReturnType<typeof createLineWriter>;

/** Where in the page something is being written. */
export interface Flow {
  region: ScreenRegion;
  isBoilerplate: boolean;
  /** What the edge of a block becomes: a new line, a space, or a line break within a table's cell. */
  breaks: 'line' | 'space' | 'cell';
  /** How many marked lists lie around this one. */
  indent: number;
  mark: 'struck' | 'unseen' | undefined;
  /** Whether the element's row is beyond an observation's first part, where styles are not worth reading. */
  isBeyond: boolean;
}

/** Collects text and elements into lines, with white space as the page shows it. */
export function createLineWriter(looks: Looks) {
  /** A control is shown with its ref and role, and at least this much of its name. */
  const [CONTROL_CHARS, NAME_CHARS] = [10, 30];
  const CELL_EDGE = '\x1f';
  let lines: PageLine[] = [];
  let line: PageLine | undefined;
  let lastChar = '';
  /** The edges of inline elements that have been passed since `lastChar`. */
  let edges: Edge[] = [];
  /** What goes before the next words, if any follow: a space, or a line break within a cell. */
  let gap = '';
  let marker = '';
  let offset = 0;
  let pieces = 0;
  let controlChars = 0;

  function startLine(flow: Flow): PageLine {
    line = { parts: [], region: flow.region };
    if (flow.isBoilerplate) line.isBoilerplate = true;
    if (flow.isBeyond) line.isBeyond = true;
    if (flow.indent > 0) line.indent = flow.indent;
    lines.push(line);
    [gap, lastChar] = ['', ''];
    return line;
  }

  function append(to: PageLine, text: string): void {
    const last = to.parts.at(-1);
    if (typeof last !== 'string') {
      to.parts.push(text);
      offset += text.length;
      return;
    }
    const joined = /[⟧~]\s*$/.test(last.slice(-3)) ? looks.joinMarks(last + text) : last + text;
    to.parts[to.parts.length - 1] = joined;
    offset += joined.length - last.length;
  }

  function add(part: string | PageElement, flow: Flow): void {
    const to = line ?? startLine(flow);
    if (flow.region === 'screen') to.region = 'screen';
    const isFirst = to.parts.length === 0 || lastChar === CELL_EDGE;
    const lead = (isFirst || (typeof part !== 'string' && gap === ' · ') ? '' : gap) + marker;
    [gap, marker] = ['', ''];
    if (edges.length > 0) edges = [];
    pieces += 1;
    if (typeof part !== 'string' && !part.isDetail)
      controlChars += CONTROL_CHARS + Math.min(part.name.length, NAME_CHARS);
    lastChar = typeof part === 'string' ? part.slice(-1) : '';
    if (typeof part === 'string') append(to, lead + part);
    else {
      if (lead) append(to, lead);
      to.parts.push(part);
      offset += 1;
    }
  }

  function addSpace(): void {
    gap ||= ' ';
  }

  function addText(given: string, style: CSSStyleDeclaration, flow: Flow): void {
    const text = given.includes(CELL_EDGE) ? given.replaceAll(CELL_EDGE, ' ') : given;
    // Reading a style is slow, and for most text it makes no difference.
    const mayDiffer = /[\n\t]|^ | {2}/.test(text);
    const collapse = mayDiffer ? style.whiteSpaceCollapse : 'collapse';
    const keepsSpaces = /^(preserve|break-spaces)$/.test(collapse);
    let run = keepsSpaces ? text : text.replace(collapse === 'collapse' ? /[ \t\r\n]+/g : /[ \t\r]+/g, ' ');
    const isIndented = keepsSpaces || run.includes('\u00a0\u00a0');
    if (!keepsSpaces && run.startsWith(' ')) addSpace();
    const endsInSpace = !keepsSpaces && run.endsWith(' ');
    if (!keepsSpaces) run = run.slice(Number(run.startsWith(' ')), endsInSpace ? -1 : undefined);
    if (run.includes('\u00a0')) run = run.replaceAll('\u00a0', ' ');
    if (run === '' || (!isIndented && run.trim() === '' && collapse === 'collapse')) {
      if (run !== '') addSpace();
      return;
    }
    if (line && !gap && !flow.mark) gap = looks.seam(lastChar, run, edges);
    add(flow.mark ? looks.marked(run, flow.mark) : run, flow);
    if (isIndented && line) line.keepsSpaces = true;
    if (endsInSpace) addSpace();
  }

  /** Marks the edge of a block. A `<br>` is forced, so two of them in a cell leave an empty line. */
  function breakLine({ breaks }: Flow, isForced = false): void {
    if (breaks === 'line') line = undefined;
    else if (breaks === 'space') addSpace();
    else gap = isForced && gap.startsWith('\n') ? `${gap}\n` : gap.startsWith('\n') ? gap : '\n';
  }

  function addCellEdge(): void {
    if (!line) return;
    append(line, CELL_EDGE);
    [gap, lastChar] = ['', CELL_EDGE];
  }

  return {
    add,
    addText,
    addSpace,
    addCellEdge,
    /** Sets apart two items that only styling divides, as in a row of tags. */
    addSeparator(): void {
      if (lastChar && !gap.startsWith('\n')) gap = ' · ';
    },
    breakLine,
    startRow(flow: Flow, kind: NonNullable<PageLine['row']>): void {
      startLine(flow).row = kind;
    },
    endLine(): void {
      line = undefined;
    },
    /** Sets a list item's number, which is written only if the item shows something. */
    setMarker(text: string): void {
      marker = text;
    },
    passEdge(style: CSSStyleDeclaration, side: Edge['side']): void {
      if (lastChar && !gap) edges.push({ style, side });
    },
    lastLine: (): PageLine | undefined => lines.at(-1),
    /** How much has been written: a character or an element counts one. Records are ranges of this count. */
    offset: (): number => offset,
    pieces: (): number => pieces,
    /** The least room that the controls so far take in an observation. */
    controlChars: (): number => controlChars,
    /** Returns the lines, and starts afresh. */
    take(): PageLine[] {
      const taken = lines;
      [lines, line, edges, gap, marker, lastChar, offset, pieces, controlChars] = [
        [],
        undefined,
        [],
        '',
        '',
        '',
        0,
        0,
        0,
      ];
      return taken;
    },
  };
}
