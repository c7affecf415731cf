const [ALT, CONTROL, META, SHIFT] = [1, 2, 4, 8];

type Modified = Pick<KeyboardEvent, 'altKey' | 'ctrlKey' | 'metaKey' | 'shiftKey'>;

export const isApple = (): boolean => /Mac|iPhone|iPad/.test(navigator.platform);

/** The computer runs Linux, so Command means Control there. */
export function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }: Modified, isMac: boolean): number {
  const command = metaKey ? (isMac ? CONTROL : META) : 0;
  return (altKey ? ALT : 0) | (ctrlKey ? CONTROL : 0) | (shiftKey ? SHIFT : 0) | command;
}

export type KeyMeaning =
  /** A key means `text` when the browser will make an input, composition or paste event of it. */
  { is: 'text' | 'leave' | 'copy' | 'cut' } | { is: 'key'; key: string; code: string; modifiers: number };

export function meaningOf(event: KeyboardEvent, isMac: boolean): KeyMeaning {
  const { key, code, shiftKey } = event;
  // 229 marks the key that starts a composition, and in Safari the one that ends it.
  if (event.isComposing || event.keyCode === 229 || !key || ['Dead', 'Process', 'Unidentified'].includes(key)) {
    return { is: 'text' };
  }
  if (key === 'Escape' && shiftKey) return { is: 'leave' };
  const isCharacter = [...key].length === 1;
  const isThirdLevel = event.getModifierState('AltGraph') || (isMac && event.altKey && !event.metaKey);
  if (isCharacter && isThirdLevel) return { is: 'text' };

  const modifiers = modifiersOf(event, isMac);
  // On a Cyrillic or Greek layout, shortcuts go by the key's position.
  const letter = /^[ -~]$/.test(key) ? key.toLowerCase() : code.replace('Key', '').toLowerCase();
  if ((modifiers & ~SHIFT) === CONTROL && letter === 'v') return { is: 'text' };
  if (modifiers === SHIFT && key === 'Insert') return { is: 'text' };
  if (modifiers === CONTROL && letter === 'c') return { is: 'copy' };
  if (modifiers === CONTROL && letter === 'x') return { is: 'cut' };
  if (isMac && key === 'Meta') return { is: 'key', key: 'Control', code: 'ControlLeft', modifiers };
  return { is: 'key', key, code, modifiers };
}
