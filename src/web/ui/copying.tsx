import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

const SAID_MS = 2000;

/** Shows text with a Copy button. Where a browser keeps its clipboard from the page, the text is selected instead. */
export function Copyable({ text, label, isBlock = false }: { text: string; label: string; isBlock?: boolean }): VNode {
  const [said, setSaid] = useState<string>();
  const code = useRef<HTMLElement>(null);
  useEffect(() => {
    const timer = setTimeout(setSaid, SAID_MS);
    return () => clearTimeout(timer);
  }, [said]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setSaid('Copied');
    } catch {
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setSaid('Selected');
    }
  }

  return (
    <figure class={isBlock ? 'copyable block' : 'copyable'} aria-label={label}>
      <code ref={code}>{text}</code>
      <button type="button" onClick={copy} aria-label={`${said ?? 'Copy'}: ${label}`} aria-live="polite">
        {said ?? 'Copy'}
      </button>
    </figure>
  );
}

export function saveFile(name: string, content: unknown): void {
  const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
