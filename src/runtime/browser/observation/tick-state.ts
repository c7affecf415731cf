import type { PageElement } from '../page/reading.ts';

/** Whether a box is ticked or a button is pressed in. It is undefined for an element that can be neither. */
export function isChecked({ role, states = [] }: PageElement): boolean | undefined {
  if (states.includes('checked') || states.includes('pressed')) return true;
  return role === 'button' || states.includes('unchecked') || states.includes('mixed') ? false : undefined;
}
