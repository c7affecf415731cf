import { isApple, modifiersOf } from './keys.ts';
import type { Takeover } from './takeover.ts';

const BUTTONS = ['left', 'middle', 'right'] as const;
/** A wheel counts in pixels, lines or pages, by its `deltaMode`. */
const WHEEL_PIXELS = [1, 40, 800];
const MAX_FINGERS = 10;
const MAX_COORDINATE = 20_000;

export interface Point {
  x: number;
  y: number;
}

/** Maps client coordinates to the computer's. Off the picture it gives nothing, though it may during a drag. */
export type ToScreen = (clientX: number, clientY: number, isDragging: boolean) => Point | undefined;

const bounded = (value: number): number => Math.max(-MAX_COORDINATE, Math.min(value, MAX_COORDINATE));

export function capturePointer(
  element: HTMLElement,
  takeover: Takeover,
  toScreen: ToScreen,
  onPress: (event: MouseEvent) => void,
  signal: AbortSignal,
): void {
  const isMac = isApple();
  const buttons = new Set<(typeof BUTTONS)[number]>();
  const fingers = new Map<number, Point>();
  let last: Point = { x: 0, y: 0 };
  const listen = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    listener: (event: HTMLElementEventMap[Name]) => void,
  ): void => element.addEventListener(name, listener, { signal, passive: false });

  function locate(event: MouseEvent, isDragging: boolean): Point | undefined {
    const point = toScreen(event.clientX, event.clientY, isDragging);
    if (point) last = { x: bounded(point.x), y: bounded(point.y) };
    return point || isDragging ? last : undefined;
  }

  function press(type: 'down' | 'up', event: MouseEvent): void {
    const button = BUTTONS[event.button];
    const point = locate(event, buttons.size > 0);
    if (!button || !point || (type === 'up' && !buttons.delete(button))) return;
    event.preventDefault();
    if (type === 'down') {
      buttons.add(button);
      onPress(event);
    }
    const count = Math.max(1, Math.min(event.detail, 3));
    takeover.send({ type, ...point, button, count, modifiers: modifiersOf(event, isMac) });
  }

  function touch(phase: 'start' | 'move' | 'end' | 'cancel', event: PointerEvent): void {
    const isStart = phase === 'start';
    const point = locate(event, !isStart);
    if (!point || (isStart ? fingers.size >= MAX_FINGERS : !fingers.has(event.pointerId))) return;
    // Otherwise the browser would follow the tap with mouse events.
    event.preventDefault();
    if (phase === 'cancel') fingers.clear();
    else if (phase === 'end') fingers.delete(event.pointerId);
    else fingers.set(event.pointerId, point);
    takeover.send({ type: 'touch', phase, points: [...fingers].map(([id, at]) => ({ id, ...at })) });
  }

  // Pointer events count no clicks and miss a second button, so presses come from mouse events.
  listen('mousedown', (event) => press('down', event));
  listen('mouseup', (event) => press('up', event));
  listen('pointerdown', (event) => {
    if (event.pointerType === 'touch') touch('start', event);
    else if (locate(event, false)) element.setPointerCapture(event.pointerId);
  });
  listen('pointermove', (event) => {
    if (event.pointerType === 'touch') return touch('move', event);
    const point = locate(event, buttons.size > 0);
    if (point) takeover.send({ type: 'move', ...point, modifiers: modifiersOf(event, isMac) });
  });
  listen('pointerup', (event) => touch('end', event));
  listen('pointercancel', (event) => {
    touch('cancel', event);
    for (const button of buttons) takeover.send({ type: 'up', ...last, button });
    buttons.clear();
  });
  listen('wheel', (event) => {
    const point = locate(event, false);
    if (!point) return;
    event.preventDefault();
    const unit = WHEEL_PIXELS[event.deltaMode] ?? 1;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    takeover.send({ type: 'wheel', ...point, dx, dy, modifiers: modifiersOf(event, isMac) });
  });
  listen('contextmenu', (event) => locate(event, false) && event.preventDefault());
}
