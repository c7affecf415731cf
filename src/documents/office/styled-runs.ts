import { shownIn } from '../symbol-fonts.ts';
import { child, isOn, property, type XmlElement } from './xml.ts';

/** A stretch of text, with the styling that changes what it means. */
export interface Run {
  text: string;
  isStruck?: boolean;
  /** `superscript`, `subscript` or `baseline`. */
  level?: string;
  font?: string;
}

const SIGNS: Record<string, string> = { superscript: '^', subscript: '_' };

/** `settings` are the properties that apply to the text, the nearest first. Word and Excel name them alike. */
export function styledRun(text: string, settings: (XmlElement | undefined)[]): Run {
  const nearest = (name: string) => settings.map((each) => child(each, name)).find(Boolean);
  // Word can also raise text by a distance, in half points. A small one only aligns it.
  const raise = Number.parseFloat(property(nearest('position')) ?? '0');
  const shifted = raise >= 4 ? 'superscript' : raise <= -4 ? 'subscript' : 'baseline';
  const aligned = property(nearest('vertAlign')) ?? '';
  const fonts = settings
    .map((each) => child(each, 'rFonts')?.attributes)
    .find((each) => each?.ascii ?? each?.asciiTheme);
  return {
    text,
    font: fonts?.asciiTheme ?? fonts?.ascii ?? property(nearest('rFont')),
    isStruck: isOn(nearest('strike')) || isOn(nearest('dstrike')),
    level: Object.hasOwn(SIGNS, aligned) ? aligned : shifted,
  };
}

/** Spells runs as web pages are spelled: `10^2` and `~~$20~~`. */
export function joinRuns(runs: Run[]): string {
  const stretches: Run[] = [];
  let last: Run | undefined;
  for (const stored of runs.filter(({ text }) => text !== '')) {
    const run = { ...stored, text: shownIn(stored.font, stored.text) };
    const [gap, stretch] = [last ? seam(last, run) : '', stretches.at(-1)];
    if (stretch && Boolean(stretch.isStruck) === Boolean(run.isStruck)) stretch.text += gap + run.text;
    else stretches.push({ ...run, text: gap + run.text });
    last = run;
  }
  return stretches.map(({ text, isStruck }) => (isStruck ? text.split('\n').map(struck).join('\n') : text)).join('');
}

/** Returns the separator that keeps digits on different levels from reading as one number. */
function seam({ text: before, level: from = 'baseline' }: Run, { text: after, level: to = 'baseline' }: Run): string {
  if (from === to || !/\d/.test(before.slice(-1)) || !/^[−+-]?(\d|$)/.test(after)) return '';
  return SIGNS[to] ?? (/^\d/.test(after) ? ' ' : '');
}

function struck(line: string): string {
  const words = line.trim();
  return words ? line.replace(words, () => `~~${words}~~`) : line;
}
