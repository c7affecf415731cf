export interface Motion {
  /** A running count of scroll events and layout shifts. */
  moves: number;
  isAnimating: boolean;
  isInTransition: boolean;
  elements: number;
  /** The window's width in CSS pixels. */
  width: number;
  /** The part of the window that is visible after a pinch zoom. */
  zoom: { x: number; y: number; scale: number };
}

/** Reports what can move a secret without touching its node, once the page has drawn this many more frames. */
export async function readMotion(frames: number): Promise<Motion> {
  function startCounting(): () => number {
    let moves = 0;
    const count = (more: number): number => {
      moves += more;
      return moves;
    };
    addEventListener('scroll', () => count(1), { capture: true, passive: true });
    const shifts = new PerformanceObserver((list) => count(list.getEntries().length));
    shifts.observe({ type: 'layout-shift' });
    return () => count(shifts.takeRecords().length);
  }
  const world = globalThis as { countMoves?: () => number };
  world.countMoves ??= startCounting();
  // An observer first reports after the next frame. `requestAnimationFrame` would be counted as the page's own activity.
  for (let left = frames; left > 0 && document.documentElement; left--) {
    await new Promise((resolve) => {
      const observer = new IntersectionObserver(() => resolve(observer.disconnect()));
      observer.observe(document.documentElement);
    });
  }
  return {
    moves: world.countMoves(),
    isAnimating: document.getAnimations().some(({ playState }) => playState === 'running'),
    isInTransition: document.querySelector(':is(:active-view-transition)') !== null,
    elements: document.getElementsByTagName('*').length,
    width: innerWidth,
    zoom: { x: visualViewport?.offsetLeft ?? 0, y: visualViewport?.offsetTop ?? 0, scale: visualViewport?.scale ?? 1 },
  };
}
