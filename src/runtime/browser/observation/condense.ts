import type { PageElement } from '../page/reading.ts';
import { repeatsName, type ShownLine } from './rows.ts';

/** Rows repeat the controls that show under the mouse, so beyond this many only the first row's are listed. */
const MAX_HOVER_CONTROLS = 8;

export function remark(text: string, like?: ShownLine): ShownLine {
  return { parts: [text], region: like?.region ?? 'screen', depth: like?.depth ?? 0 };
}

function needsHover(part: string | PageElement): boolean {
  return typeof part !== 'string' && part.states?.includes('on hover') === true;
}

function withFewHoverControls(lines: ShownLine[]): ShownLine[] {
  const counts = lines.map(({ parts }) => parts.filter(needsHover).length);
  if (counts.reduce((sum, count) => sum + count, 0) <= MAX_HOVER_CONTROLS) return lines;
  const isExample = (line: ShownLine, index: number): boolean =>
    line.region === 'screen' && !line.isBoilerplate && Boolean(counts[index]);
  const first = Math.max(lines.findIndex(isExample), counts.findIndex(Boolean));
  let last = first;
  while (!lines[first]?.row && !lines[last + 1]?.row && counts[last + 1] && last - first < MAX_HOVER_CONTROLS)
    last += 1;
  return lines.flatMap((line, index) => {
    if (index === last)
      return [line, remark('-- Other rows have controls on hover too: point by name and within, or find --', line)];
    const isKept = !counts[index] || (index >= first && index < last);
    return isKept ? line : { ...line, parts: line.parts.filter((part) => !needsHover(part)) };
  });
}

/** Leaves out what a page's first view need not repeat: a label that names the next control, and rows of hover controls. */
export function condense(lines: ShownLine[]): ShownLine[] {
  const isLabel = ({ parts, row }: ShownLine, index: number): boolean => {
    const [text] = parts;
    if (row || parts.length > 1 || typeof text !== 'string') return false;
    const [before, after] = [lines[index - 1], lines[index + 1]];
    return (
      (!after?.row && repeatsName(text, after?.parts[0])) || (!before?.row && repeatsName(text, before?.parts.at(-1)))
    );
  };
  return withFewHoverControls(lines.filter((line, index) => !isLabel(line, index)));
}
