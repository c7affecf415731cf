import { copyWhenReady } from './clipboard.ts';
import { isApple, meaningOf } from './keys.ts';
import type { Takeover } from './takeover.ts';

const MAX_COMPOSITION_CHARS = 1000;

/** On-screen keyboards send these input types in place of keys. */
const EDITING_KEYS: Record<string, string> = {
  deleteContentBackward: 'Backspace',
  deleteContentForward: 'Delete',
  insertLineBreak: 'Enter',
};

async function writeClipboard(text: string, field: HTMLTextAreaElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain-HTTP pages, and frames that were not allowed the clipboard, have only the old way.
    field.value = text;
    field.select();
    const isCopied = document.execCommand('copy');
    field.value = '';
    return isCopied;
  }
}

/** Sends what is typed, composed or pasted in `field` to the computer. The field itself keeps nothing. */
export function captureKeyboard(
  field: HTMLTextAreaElement,
  takeover: Takeover,
  onLeave: () => void,
  signal: AbortSignal,
): void {
  const isMac = isApple();
  const held = new Map<string, { key: string; code: string }>();
  const listen = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    listener: (event: HTMLElementEventMap[Name]) => void,
  ): void => field.addEventListener(name, listener, { signal });

  function releaseKey(id: string, modifiers = 0): void {
    const key = held.get(id);
    if (key) takeover.send({ type: 'key', down: false, ...key, modifiers });
    held.delete(id);
  }

  function releaseAllKeys(): void {
    for (const id of held.keys()) releaseKey(id);
  }

  async function copy(cut: boolean): Promise<void> {
    const selection = takeover.copy(cut);
    if (await copyWhenReady(selection)) return;
    const text = await selection;
    if (!text || (await writeClipboard(text, field))) return;
    takeover.report({ code: 'clipboard', message: 'Your browser did not allow copying.' });
  }

  listen('keydown', (event) => {
    // The page around the viewer has shortcuts of its own.
    event.stopPropagation();
    const meaning = meaningOf(event, isMac);
    if (meaning.is === 'text') return;
    event.preventDefault();
    if (meaning.is === 'leave') onLeave();
    if (meaning.is === 'copy' || meaning.is === 'cut') void copy(meaning.is === 'cut');
    if (meaning.is !== 'key') return;
    const { key, code, modifiers } = meaning;
    held.set(event.code || event.key, { key, code });
    takeover.send({ type: 'key', down: true, key, code, modifiers, repeat: event.repeat });
  });
  listen('keyup', (event) => {
    event.stopPropagation();
    const meaning = meaningOf(event, isMac);
    releaseKey(event.code || event.key, meaning.is === 'key' ? meaning.modifiers : 0);
    // macOS reports no key going up while Command is down.
    if (event.key === 'Meta') releaseAllKeys();
  });
  listen('blur', releaseAllKeys);

  listen('beforeinput', (event) => {
    const key = EDITING_KEYS[event.inputType];
    if (!key || event.isComposing) return;
    event.preventDefault();
    for (const down of [true, false]) takeover.send({ type: 'key', down, key, code: key });
  });
  listen('input', (event) => {
    event.stopPropagation();
    if ((event as InputEvent).isComposing) return;
    if (field.value) takeover.send({ type: 'text', text: field.value });
    field.value = '';
  });
  listen('compositionupdate', ({ data }) => {
    takeover.send({ type: 'compose', text: data.slice(0, MAX_COMPOSITION_CHARS) });
  });
  listen('compositionend', ({ data }) => {
    takeover.send({ type: data ? 'text' : 'compose', text: data });
    field.value = '';
  });
  listen('paste', (event) => {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData('text/plain');
    if (text) takeover.send({ type: 'paste', text });
  });
}
