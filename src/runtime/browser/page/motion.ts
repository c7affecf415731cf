export interface Motion {
  /** A running count of scroll events. */
  scrolls: number;
  isAnimating: boolean;
  elements: number;
  /** The window's width in CSS pixels. */
  width: number;
  /** The part of the window that is visible after a pinch zoom. */
  zoom: { x: number; y: number; scale: number };
}

/** Reports what can move a page's content without changing its DOM, once the page has drawn this many more frames. */
export async function readMotion(frames: number): Promise<Motion> {
  const world = globalThis as { scrollCount?: number };
  if (world.scrollCount === undefined) {
    world.scrollCount = 0;
    const count = (): void => {
      world.scrollCount = (world.scrollCount ?? 0) + 1;
    };
    addEventListener('scroll', count, { capture: true, passive: true });
  }
  // An observer first reports after the next frame. `requestAnimationFrame` would be counted as the page's own activity.
  for (let left = frames; left > 0 && document.documentElement; left--) {
    await new Promise((resolve) => {
      const observer = new IntersectionObserver(() => resolve(observer.disconnect()));
      observer.observe(document.documentElement);
    });
  }
  return {
    scrolls: world.scrollCount,
    isAnimating: document.getAnimations().some(({ playState }) => playState === 'running'),
    elements: document.getElementsByTagName('*').length,
    width: innerWidth,
    zoom: { x: visualViewport?.offsetLeft ?? 0, y: visualViewport?.offsetTop ?? 0, scale: visualViewport?.scale ?? 1 },
  };
}
