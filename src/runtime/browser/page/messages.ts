import type { Names } from './names.ts';
import type { PageMessage } from './reading.ts';
import type { Tree } from './tree.ts';

/**
 * Tells the server of short texts as they appear, because a toast may be gone, and its page too, before anyone looks.
 * However busy the page is, it examines only a few elements, a few times a second.
 */
export function createMessages(tree: Tree, names: Names) {
  const TICK_MS = 120;
  const MAX_QUEUED = 1000;
  const MAX_EXAMINED = 30;
  const MAX_ELEMENTS = 25;
  const MAX_CHARS = 500;
  const MAX_SCANNED = 20_000;
  /** An element that has changed this often is a clock or a feed, and a tick with more new texts than this is a redraw. */
  const MAX_CHANGES = 4;
  const MARKED = `[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output,
    [class*=toast i], [class*=snack i], [class*=alert i], [class*=notif i], [class*=notice i], [class*=flash i]`;
  const CONTENT = `tr, option, button, a, label, svg, head, [contenteditable], .monaco-editor, .CodeMirror, .ace_editor,
    [role=row], [role=listbox], [role=menu], [role=tooltip], [role=log], [role=timer]`;
  const MUTATIONS = { subtree: true, childList: true, characterData: true, attributes: true };
  /** For each element that has changed, whether its content is new. Otherwise only its styling is. */
  let queue = new Map<Element, boolean>();
  let counts = new WeakMap<Element, number>();
  const told = new WeakMap<Element, string>();
  let send: ((message: PageMessage) => void) | undefined;
  /** A timer would be counted as the page's own, and be waited for, so a signal's timeout stands in for one. */
  let tick: { signal: AbortSignal; dueAt: number } | undefined;

  function enqueue(node: Node | null, isNew: boolean): void {
    const element = node instanceof Element ? node : node?.parentElement;
    if (!element || (queue.size >= MAX_QUEUED && !element.matches(MARKED))) return;
    queue.set(element, isNew || queue.get(element) === true);
    if (tick) return;
    tick = { signal: AbortSignal.timeout(TICK_MS), dueAt: performance.now() + TICK_MS };
    tick.signal.addEventListener('abort', examineQueue);
  }

  const observer = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records.slice(-MAX_QUEUED)) {
      if (type !== 'childList') enqueue(target, type === 'characterData');
      else if (addedNodes.length === 0) told.delete(target as Element);
      else for (const node of addedNodes.length > MAX_EXAMINED ? [] : addedNodes) enqueue(node, true);
    }
    // On a busy page the timeout may be served only after the message has gone.
    if (tick && performance.now() > tick.dueAt) examineQueue();
  });

  function isSmall(element: Element): boolean {
    return element.getElementsByTagName('*').item(MAX_ELEMENTS) === null;
  }

  function shownTextOf(element: Element): string {
    if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return '';
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const isParked = (top >= innerHeight || bottom <= 0) && getComputedStyle(element).position === 'fixed';
    const isForScreenReaders = right - left <= 1 && getComputedStyle(element).overflow !== 'visible';
    return isParked || isForScreenReaders || right <= 0 || left >= innerWidth ? '' : names.seenTextOf(element);
  }

  /** Returns the message that a changed element is, or lies in. */
  function messageAt(changed: Element): Element | undefined {
    const around = changed.closest(MARKED);
    if (around && isSmall(around)) return around;
    return isSmall(changed) ? changed : undefined;
  }

  function examine(element: Element, isNew: boolean): PageMessage | undefined {
    const shadow = tree.shadowOf(element);
    if (shadow) observer.observe(shadow, MUTATIONS);
    const isMarked = element.matches(MARKED) || element.querySelector(MARKED) !== null;
    if (
      names.isUnread(element) ||
      (!isMarked && (element.closest(CONTENT) || element.querySelector('input, li + li, [role]')))
    )
      return undefined;
    // The label of an icon that comes and goes is no message.
    const hasWords = /\p{L}/u.test(element.textContent) || shadow !== undefined || isMarked;
    const text = !hasWords || element.closest('[contenteditable]') ? '' : shownTextOf(element);
    const isSame = text === (told.get(element) ?? '');
    told.set(element, text);
    // A long text is left out and not cut, because the scrubber would not know half of a secret.
    if (isSame || !/\p{L}{2}/u.test(text) || text.length > MAX_CHARS) return undefined;
    return { id: tree.idOf(element), text, isMarked, isNew };
  }

  function examineQueue(): void {
    const changes = [...queue].filter(([element]) => element.isConnected);
    tick?.signal.removeEventListener('abort', examineQueue);
    [queue, tick] = [new Map(), undefined];
    const rankOf = (element: Element): number => {
      if (element.matches(MARKED)) return -1;
      return Math.max(counts.get(element) ?? 0, counts.get(element.parentElement ?? element) ?? 0);
    };
    const ranked = changes.map(([element, isNew]) => ({ element, isNew, rank: rankOf(element) }));
    const found = new Map<Element, PageMessage>();
    for (const { element, isNew, rank } of ranked.sort((one, other) => one.rank - other.rank).slice(0, MAX_EXAMINED)) {
      const holder = messageAt(element);
      const message = holder && examine(holder, isNew);
      if (holder && message && (message.isMarked || rank < MAX_CHANGES || isFloating(holder)))
        found.set(holder, message);
    }
    // The parent is counted for a new element, because a feed puts each of its entries in another.
    const counted = ranked
      .filter(({ isNew }) => isNew)
      .map(({ element }) => (counts.has(element) ? element : element.parentElement));
    for (const each of new Set(counted)) {
      if (each && each !== document.body) counts.set(each, (counts.get(each) ?? 0) + 1);
    }
    for (const { element } of ranked) counts.set(element, counts.get(element) ?? 0);
    const isRedraw = found.size > MAX_CHANGES;
    for (const [element, message] of found) {
      const isInner = [...found.keys()].some((other) => other !== element && other.contains(element));
      if (!isInner && (message.isMarked || !isRedraw || isFloating(element))) send?.(message);
    }
  }

  function isFloating(element: Element): boolean {
    return getComputedStyle(element).position === 'fixed' && (counts.get(element) ?? 0) < MAX_CHANGES;
  }

  /** Forgets what has changed so far. From now on messages go to the binding, each with this token. */
  function watchMessages(binding: string, token: number): void {
    const isFirst = !send;
    send = (message) => Reflect.get(globalThis, binding)?.(JSON.stringify({ token, message }));
    observer.takeRecords();
    [queue, counts] = [new Map(), new WeakMap()];
    if (!isFirst) return;
    let scanned = 0;
    const roots: Node[] = [document];
    for (const element of tree.everyElement()) {
      if (++scanned > MAX_SCANNED) break;
      const shadow = tree.shadowOf(element);
      if (shadow instanceof ShadowRoot) roots.push(shadow);
    }
    for (const root of roots) {
      observer.observe(root, MUTATIONS);
      // A message that fades or slides in cannot be seen yet when its class changes.
      for (const type of ['transitionend', 'animationend'])
        root.addEventListener(type, ({ target }) => enqueue(target as Node, false), true);
    }
  }

  return {
    watchMessages,
    /** Returns which of these messages the page still shows, with any figures, and starts counting changes afresh. */
    stillShown(messages: PageMessage[]): boolean[] {
      const withoutDigits = (text: string): string => text.replace(/\d+/g, '0');
      const answers = messages.map(({ id, text, isMarked }) => {
        const element = tree.byId(id);
        const now = element ? shownTextOf(element) : '';
        const isTicker = element && now !== '' && !isMarked && (counts.get(element) ?? 0) >= MAX_CHANGES;
        return isTicker || withoutDigits(now).includes(withoutDigits(text));
      });
      counts = new WeakMap();
      return answers;
    },
  };
}
