import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Action, StreamFrame } from '../../sdk/index.ts';

const WHEEL_BATCH_MS = 120;
const MODIFIERS = ['Shift', 'Control', 'Alt', 'AltGraph', 'Meta', 'CapsLock'];

interface Props {
  frame: StreamFrame | undefined;
  /** Shown in place of the picture. */
  cover: string | undefined;
  /** Set while this visitor holds control. */
  send: ((action: Action) => void) | undefined;
}

/** Keys that are not text. Text, and paste, arrive as input. */
function shortcutOf(event: KeyboardEvent): string | undefined {
  const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
  if (event.isComposing || MODIFIERS.includes(event.key) || ['Dead', 'Process', 'Unidentified'].includes(event.key))
    return undefined;
  if (isCommand ? event.key.toLowerCase() === 'v' : [...event.key].length === 1) return undefined;
  return [isCommand && 'Control', event.altKey && 'Alt', event.shiftKey && 'Shift', event.key]
    .filter(Boolean)
    .join('+');
}

/** Lies over the picture, and turns the visitor's pointer and keys into actions. */
function InputCatcher({ frame, send }: { frame: StreamFrame; send: (action: Action) => void }): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const wheel = useRef({ dx: 0, dy: 0, isWaiting: false });
  useEffect(() => field.current?.focus({ preventScroll: true }), []);

  function pointOf({ clientX, clientY }: MouseEvent): { x: number; y: number } {
    const box = field.current?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);
    const scale = frame.width / box.width;
    return { x: Math.max(0, (clientX - box.x) * scale), y: Math.max(0, (clientY - box.y) * scale) };
  }

  function onKeyDown(event: KeyboardEvent): void {
    const keys = shortcutOf(event);
    if (!keys) return;
    event.preventDefault();
    if (keys === 'Shift+Escape') field.current?.blur();
    else send({ type: 'press', keys });
  }

  function sendText(event: Event): void {
    if (!field.current?.value || (event as InputEvent).isComposing) return;
    send({ type: 'type', text: field.current.value });
    field.current.value = '';
  }

  function onWheel(event: WheelEvent): void {
    event.preventDefault();
    const batch = wheel.current;
    batch.dx += event.deltaX;
    batch.dy += event.deltaY;
    if (batch.isWaiting) return;
    batch.isWaiting = true;
    setTimeout(() => {
      send({ type: 'scroll', ...pointOf(event), dx: batch.dx, dy: batch.dy });
      wheel.current = { dx: 0, dy: 0, isWaiting: false };
    }, WHEEL_BATCH_MS);
  }

  return (
    <textarea
      ref={field}
      class="catcher"
      aria-label="The remote browser's mouse and keyboard. Shift+Escape leaves."
      autocapitalize="off"
      autocomplete="off"
      spellcheck={false}
      onClick={(event) => send({ type: 'click', ...pointOf(event) })}
      onKeyDown={onKeyDown}
      onInput={sendText}
      onCompositionEnd={sendText}
      onWheel={onWheel}
    />
  );
}

export function Screen({ frame, cover, send }: Props): VNode {
  if (cover || !frame) return <div class="screen cover">{cover ?? 'Waiting for the first picture…'}</div>;
  return (
    <div class={send ? 'screen held' : 'screen'}>
      <img src={frame.data} width={frame.width} height={frame.height} alt="The agent's browser" />
      {send && <InputCatcher frame={frame} send={send} />}
    </div>
  );
}
