import type { Fields } from './fields.ts';
import type { Obstacle, SliderState } from './reading.ts';
import type { Successors } from './successors.ts';
import type { Tree } from './tree.ts';

/** Reads the sliders and steppers that a page draws itself, and describes with ARIA. */
export function createSliders(tree: Tree, fields: Fields, successors: Successors) {
  const MIN_TRACK_RATIO = 3;

  function focusSlider(id: number): Obstacle | undefined {
    const slider = successors.current(id);
    if (slider) successors.remember(slider);
    (slider as HTMLElement | undefined)?.focus({ preventScroll: true });
    return fields.obstacleTo(slider);
  }

  function readSlider(id: number): SliderState | undefined {
    const slider = successors.current(id);
    if (!slider) return undefined;
    const number = (name: string): number | undefined => {
      const value = Number.parseFloat(slider.getAttribute(`aria-value${name}`) ?? '');
      return Number.isFinite(value) ? value : undefined;
    };
    const isVertical = slider.getAttribute('aria-orientation') === 'vertical';
    const lengthOf = (each: Element): number => each.getBoundingClientRect()[isVertical ? 'height' : 'width'];
    const { width, height } = slider.getBoundingClientRect();
    // The role is on the handle in some sliders, and on the whole track in others.
    const track = tree.closest(slider, (each) => lengthOf(each) > Math.min(width, height) * MIN_TRACK_RATIO) ?? slider;
    return {
      id: tree.idOf(slider),
      now: number('now'),
      min: number('min'),
      max: number('max'),
      isFocused: tree.contains(slider, tree.focused()),
      isVertical,
      isTrack: track === slider,
      trackPx: slider.getAttribute('role') === 'slider' ? lengthOf(track) : 0,
    };
  }

  return { focusSlider, readSlider };
}
