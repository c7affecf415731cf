/**
 * Returns the texts that were put into the page since the last call, or null if they were too many to keep. The browser
 * reports new markup without its parts, and by the time that those are fetched the page may have drawn and rewritten them.
 */
export function takeNewTexts(keepsWatching: boolean): string[] | null {
  const MAX_NODES = 50_000;
  const NEVER_DRAWN = /^(script|style|template|noscript|head)$/;
  const CHANGES = { childList: true, characterData: true, subtree: true };
  const world = globalThis as { stopNoting?: (() => string[] | null) | undefined };

  function startNoting(): () => string[] | null {
    const texts: string[] = [];
    let nodes = 0;
    function note(node: Node): void {
      if (
        ++nodes > MAX_NODES ||
        NEVER_DRAWN.test((node instanceof Element ? node : node.parentElement)?.localName ?? '')
      )
        return;
      if (node instanceof Text) texts.push(node.data);
      if (node instanceof HTMLTextAreaElement) texts.push(node.value);
      if (node instanceof HTMLInputElement && !/^(password|hidden)$/.test(node.type)) texts.push(node.value);
      for (const child of node.childNodes) note(child);
    }
    function noteAll(records: MutationRecord[]): void {
      for (const { type, target, addedNodes } of records)
        (type === 'childList' ? [...addedNodes] : [target]).forEach(note);
      if (nodes > MAX_NODES) observer.disconnect();
    }
    const observer = new MutationObserver(noteAll);
    observer.observe(document, CHANGES);
    return () => {
      noteAll(observer.takeRecords());
      observer.disconnect();
      return nodes > MAX_NODES ? null : texts;
    };
  }

  const taken = world.stopNoting?.() ?? null;
  world.stopNoting = keepsWatching ? startNoting() : undefined;
  return taken;
}
