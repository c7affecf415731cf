import { ignoreError } from '../../../base/ignored-errors.ts';
import { within } from '../../../base/waiting.ts';
import type { PageElement, PageLine, Reading } from '../page/reading.ts';
import type { FrameOwner, PageDocument } from '../page-document.ts';
import type { Tab } from '../tab.ts';
import { CELL_EDGE, marked } from './wording.ts';

/** One slow or stuck frame must not hold up the rest of the page. */
export const FRAME_MS = 2000;
const MAX_FRAMES = 60;
const MAX_FRAME_DEPTH = 8;

export interface ViewElement extends PageElement {
  document: PageDocument;
}

export interface ViewLine extends PageLine {
  parts: (string | ViewElement)[];
  document: PageDocument;
  depth: number;
}

/** A tab's page with all its frames, in reading order. Its text is not scrubbed yet. */
export interface PageView extends Omit<Reading, 'lines' | 'records' | 'suspects'> {
  lines: ViewLine[];
  readings: Map<PageDocument, Reading>;
}

export async function readPage(tab: Tab, maySkim: boolean): Promise<PageView> {
  let frames = 0;
  const readings = new Map<PageDocument, Reading>();

  async function linesOf(document: PageDocument, reading: Reading, depth: number): Promise<ViewLine[]> {
    const lines = reading.lines as ViewLine[];
    readings.set(document, reading);
    const inFrames = new Map<ViewLine, Promise<ViewLine[]>>();
    for (const line of lines) {
      Object.assign(line, { document, depth });
      // A row of one cell has no columns to keep, so its text needs no escapes.
      if (line.row && !line.parts.some((part) => typeof part === 'string' && part.includes(CELL_EDGE))) delete line.row;
      for (const part of line.parts) {
        if (typeof part === 'string') continue;
        part.document = document;
        if (part.role === 'iframe') inFrames.set(line, frameLines(part, line, depth + 1));
        else if (line.isCovered && !part.states?.includes('covered')) part.states = [...(part.states ?? []), 'covered'];
      }
    }
    if (inFrames.size === 0) return lines;
    return (await Promise.all(lines.map(async (line) => [line, ...((await inFrames.get(line)) ?? [])]))).flat();
  }

  async function readFrame(owner: FrameOwner): Promise<[PageDocument, Reading] | undefined> {
    const document = await tab.documentIn(owner);
    return document && [document, await document.read()];
  }

  async function frameLines(frame: ViewElement, { region, isCovered }: ViewLine, depth: number): Promise<ViewLine[]> {
    const isWanted = ++frames <= MAX_FRAMES && depth <= MAX_FRAME_DEPTH;
    const attempts = (): ReturnType<typeof readFrame> =>
      readFrame(frame).catch(() => readFrame(frame).catch(ignoreError('reading a frame')));
    const read = isWanted ? (await within(attempts(), FRAME_MS))?.value : undefined;
    if (isCovered) for (const line of read?.[1].lines ?? []) line.isCovered = true;
    const lines = read ? await linesOf(...read, depth) : [];
    const isUnseen = frame.states?.includes('unseen');
    if (read && tab.pdfFrames.has(read[0].frameId) && !isUnseen) frame.states = ['its PDF goes to the files'];
    else if (lines.length === 0 && !isUnseen)
      frame.states = [isWanted ? 'empty or still loading' : 'not read: too many frames'];
    if (isUnseen) for (const line of lines) line.parts = line.parts.map(asUnseen);
    if (region !== 'screen') for (const line of lines) line.region = region;
    if (read) await moveBoxes(frame, lines).catch(ignoreError('locating a frame'));
    return lines;
  }

  const document = await tab.mainDocument();
  const reading = await document.read(maySkim);
  return { ...reading, lines: await linesOf(document, reading, 0), readings };
}

/** A frame's document cannot tell that the frame itself is out of sight. */
function asUnseen(part: string | ViewElement): string | ViewElement {
  if (typeof part === 'string') return marked('unseen', part.replace(/⟦unseen: |⟧/g, '').trim());
  return { ...part, states: [...new Set([...(part.states ?? []), 'unseen'])] };
}

/** Boxes are given in the coordinates that actions use, which are the tab's. */
async function moveBoxes(frame: ViewElement, lines: ViewLine[]): Promise<void> {
  const boxed = elementsOf(lines).filter(({ box }) => box);
  const origin = boxed.length > 0 && (await frame.document.call('frameBox', frame.id));
  for (const element of boxed) {
    if (!origin || !element.box) continue;
    const { x, y, width, height } = element.box;
    const { scale } = origin;
    element.box = { x: origin.x + x * scale, y: origin.y + y * scale, width: width * scale, height: height * scale };
  }
}

export function elementsOf(lines: ViewLine[]): ViewElement[] {
  return lines.flatMap(({ parts }) =>
    parts.filter((part): part is ViewElement => typeof part !== 'string' && !part.isDetail),
  );
}
