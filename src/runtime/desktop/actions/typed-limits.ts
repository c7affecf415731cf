import type { InputAcceptance } from '../../browser/page/reading.ts';
import type { GuestNode } from '../link/requests.ts';
import type { WindowControl, WindowView } from '../window-view.ts';

/** A part whose limit is lower than this is one of a time. */
const MIN_LAST_YEAR = 1000;

function partsBeside({ controls }: WindowView, { ancestors }: WindowControl): WindowControl[] {
  return controls.filter((each) => each.role === 'spinbutton' && each.ancestors.at(-1) === ancestors.at(-1));
}

/** Compares text such as `03/14/2031`, `03142031` or `3` with the parts of a date, from the one that was typed into. */
export function compareParts(view: WindowView, part: WindowControl, text: string): InputAcceptance {
  const parts = partsBeside(view, part);
  const values = parts.slice(parts.findIndex(({ id }) => id === part.id)).map(({ value = '' }) => value.toLowerCase());
  const given = text.toLowerCase().match(/\d+|\p{L}+/gu) ?? [];
  const isSame = (value = '', typed = ''): boolean =>
    /^\d/.test(typed) ? Number(/\d+/.exec(value)?.[0]) === Number(typed) : value.startsWith(typed);
  const isJoined = values.some((_, at) => values.slice(0, at + 1).join('') === given.join(''));
  return parts.length === 0 || isJoined || given.every((each, at) => isSame(values[at], each)) ? 'taken' : 'different';
}

/** Chromium calls a date invalid only once its form is sent. The parts are told apart by their limits, in any language. */
export function isInvalidDate(view: WindowView, part: WindowControl): boolean {
  const parts = partsBeside(view, part).slice(0, 3);
  if (parts.length < 3 || parts.some(({ value }) => !value)) return false;
  const nodes = parts.flatMap(({ id }) => view.nodes.find((node) => node.id === id) ?? []);
  const [month, day, year] = nodes.sort((one, other) => Number(one.max) - Number(other.max));
  if (!year || Number(year.max) < MIN_LAST_YEAR) return false;
  const lastDay = new Date(Date.UTC(Number(year.text), Number(month?.text), 0)).getUTCDate();
  return Number(day?.text) > lastDay || nodes.some(isOutOfRange);
}

/** Chromium gives 0 for a limit that is not set, so that one counts only if the field also calls itself invalid. */
export function isOutOfRange({ text, min, max, states }: GuestNode): boolean {
  const [value, least, most] = [text || undefined, min, max].map(Number) as [number, number, number];
  return value < least || (value > most && (most !== 0 || (states.includes('invalid') && !(least >= 0))));
}
