/** Remembers when lists grew and when the page had input, since a timer that was set back then cannot be seen. */
export function createGrowth() {
  const grownAt = new WeakMap<Node, number>();
  let stirredAt = performance.now();

  new MutationObserver((records) => {
    const gains = new Map<Node, number>();
    for (const { target, addedNodes, removedNodes } of records)
      gains.set(target, (gains.get(target) ?? 0) + addedNodes.length - removedNodes.length);
    for (const [target, gain] of gains) if (gain > 0) grownAt.set(target, performance.now());
  }).observe(document, { subtree: true, childList: true });

  for (const type of ['click', 'input', 'keydown'])
    addEventListener(type, () => (stirredAt = performance.now()), { capture: true, passive: true });

  return {
    /** Returns how long none of these has gained a child, and the page has had no input. */
    quietFor: (holders: Node[]): number =>
      performance.now() - holders.reduce((last, each) => Math.max(last, grownAt.get(each) ?? 0), stirredAt),
  };
}

export type Growth = ReturnType<typeof createGrowth>;
