import { AgentComputerError } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { Screen } from '../../../ports/picture.ts';
import type { Action } from '../../../protocol/action.ts';
import type { TarsCall } from './reply.ts';

/** 1.0 points in thousandths of the screen, and 1.5 in pixels of the picture as its vision encoder resized it. */
export type TarsVersion = '1.0' | '1.5';

const PATCH = 28;
const MIN_PIXELS = 100 * PATCH ** 2;
const MAX_PIXELS = 16_384 * PATCH ** 2;
const WAIT_MS = 5000;
const SCROLL_SHARE = 0.7;
const DIRECTIONS: Record<string, [number, number]> = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
const CLICKS = { click: {}, left_single: {}, left_double: { count: 2 }, right_single: { button: 'right' } } as const;

/** Rounds a half to the even side, because the picture is resized in Python, which does so. */
function roundToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

export function coordinateSpaceOf(version: TarsVersion, { width, height }: Screen): Screen {
  if (version === '1.0') return { width: 1000, height: 1000 };
  const fitted = (round: (patches: number) => number, scale: number): Screen => ({
    width: PATCH * Math.max(1, round((width * scale) / PATCH)),
    height: PATCH * Math.max(1, round((height * scale) / PATCH)),
  });
  const near = fitted(roundToEven, 1);
  if (near.width * near.height > MAX_PIXELS) return fitted(Math.floor, Math.sqrt(MAX_PIXELS / (width * height)));
  return near.width * near.height < MIN_PIXELS ? fitted(Math.ceil, Math.sqrt(MIN_PIXELS / (width * height))) : near;
}

const unusable = (problem: string): AgentComputerError => new AgentComputerError('invalid_request', problem);

/** Reads a point, or the middle of a box, in any of the models' spellings. */
function parsePoint(text: string | undefined, version: TarsVersion, screen: Screen): { x: number; y: number } {
  const numbers = (text?.match(/-?\d+(?:\.\d+)?/g) ?? []).map(Number);
  const [left = 0, top = 0, right = left, bottom = top] = numbers;
  if (numbers.length !== 2 && numbers.length !== 4) throw unusable('The action needs a point of two numbers.');
  const space = coordinateSpaceOf(version, screen);
  const [across, down] = [(left + right) / 2 / space.width, (top + bottom) / 2 / space.height];
  if (!(across >= 0 && across <= 1 && down >= 0 && down <= 1))
    throw unusable(`${clip(text ?? '', 80)} is off the screen.`);
  const scaled = (share: number, size: number): number => Math.min(size - 1, Math.round(share * size));
  return { x: scaled(across, screen.width), y: scaled(down, screen.height) };
}

function toChord(text = ''): string {
  const keys = text.toLowerCase().replace(/\b(page|arrow) /g, '$1');
  return keys.trim().split(/\s+/).join('+');
}

/** Turns a model's call into an action. Throws `invalid_request`, with a message for the model. */
export function parseTarsAction(
  { name, args }: TarsCall,
  thought: string,
  version: TarsVersion,
  screen: Screen,
): Action {
  const start = args.start_box ?? args.point ?? args.start_point;
  const at = (text: string | undefined): { x: number; y: number } => parsePoint(text, version, screen);
  switch (name) {
    case 'click':
    case 'left_single':
    case 'left_double':
    case 'right_single':
      return { type: 'click', ...at(start), ...CLICKS[name] };
    case 'hover':
      return { type: 'hover', ...at(start) };
    case 'drag':
      return { type: 'drag', from: at(start), to: at(args.end_box ?? args.end_point) };
    case 'hotkey':
    case 'press':
      return { type: 'press', keys: toChord(args.key ?? args.hotkey) };
    case 'type':
      return { type: 'type', text: args.content ?? '' };
    case 'navigate':
      return { type: 'navigate', url: args.content ?? '' };
    case 'scroll': {
      const direction = args.direction?.trim().toLowerCase() ?? '';
      if (!Object.hasOwn(DIRECTIONS, direction)) throw unusable('The direction is up, down, left or right.');
      const [across = 0, down = 0] = DIRECTIONS[direction] ?? [];
      const distance = {
        dx: across * Math.round(screen.width * SCROLL_SHARE),
        dy: down * Math.round(screen.height * SCROLL_SHARE),
      };
      return { type: 'scroll', ...(start && at(start)), ...distance };
    }
    case 'wait':
      return { type: 'wait', ms: WAIT_MS };
    case 'call_user':
      return { type: 'ask_human', reason: clip(thought || 'The agent cannot go on alone.', 1000) };
    default:
      throw unusable(`There is no action "${clip(name, 40)}".`);
  }
}
