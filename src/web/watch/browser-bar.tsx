import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Notice } from '../parts.tsx';
import type { Takeover } from './use-takeover.ts';

function DialogBar({ takeover: { page, send } }: { takeover: Takeover }): VNode | null {
  const dialog = page?.dialog;
  const [text, setText] = useState('');
  if (!dialog) return null;
  return (
    <Notice tone="warn">
      <div class="row">
        <span>The page asks: {dialog.message}</span>
        {dialog.type === 'prompt' && <input aria-label="Your answer" onInput={(e) => setText(e.currentTarget.value)} />}
        <button type="button" onClick={() => send({ type: 'dialog', accept: true, text })}>
          OK
        </button>
        <button type="button" onClick={() => send({ type: 'dialog', accept: false })}>
          Cancel
        </button>
      </div>
    </Notice>
  );
}

/** The address, history and tabs, for the person who holds control. */
export function BrowserBar({ takeover }: { takeover: Takeover }): VNode {
  const { page, send } = takeover;
  const [typed, setTyped] = useState<string>();

  function navigate(event: Event): void {
    event.preventDefault();
    if (typed?.trim()) send({ type: 'navigate', url: typed });
    setTyped(undefined);
  }

  return (
    <>
      <form class="row address" onSubmit={navigate}>
        <button type="button" onClick={() => send({ type: 'back' })}>
          Back
        </button>
        <button type="button" onClick={() => send({ type: 'reload' })}>
          Reload
        </button>
        <input
          aria-label="Address"
          value={typed ?? page?.url ?? ''}
          onInput={(e) => setTyped(e.currentTarget.value)}
          onBlur={() => setTyped(undefined)}
        />
        {page && page.tabs.length > 1 && (
          <select aria-label="Tab" onChange={(e) => send({ type: 'tab', op: 'switch', id: e.currentTarget.value })}>
            {page.tabs.map(({ id, title, url, active }) => (
              <option key={id} value={id} selected={active}>
                {(title || url).slice(0, 40)}
              </option>
            ))}
          </select>
        )}
      </form>
      <DialogBar takeover={takeover} />
    </>
  );
}
