import { clip } from '../../base/text.ts';
import type { Action, Pointer } from '../../protocol/action.ts';
import type { RawInput } from '../../protocol/input.ts';

function pointed({ target, ref, x, y }: Pointer): string {
  if (target) return `${target.role} "${clip(target.name, 80)}"`;
  return ref ?? (x === undefined ? '' : `(${Math.round(x)}, ${Math.round(y ?? 0)})`);
}

function withPointer(preposition: string, pointer: Pointer): string {
  return pointed(pointer) && ` ${preposition} ${pointed(pointer)}`;
}

/** An action in words. It must be scrubbed already, since a secret that is cut short cannot be found again. */
export function summaryOf(action: Action): string {
  switch (action.type) {
    case 'navigate':
      return `Go to ${clip(action.url, 200)}`;
    case 'back':
    case 'forward':
      return `Go ${action.type}`;
    case 'reload':
      return 'Reload the page';
    case 'click': {
      const verb = action.button === 'right' ? 'Right-click' : action.count === 2 ? 'Double-click' : 'Click';
      return `${verb} ${pointed(action)}`;
    }
    case 'hover':
      return `Hover over ${pointed(action)}`;
    case 'type':
      return `Type "${clip(action.text, 80)}"${withPointer('into', action)}`;
    case 'press':
      return `Press ${action.keys}`;
    case 'select':
      return `Select "${clip(action.values.join('", "'), 80)}" in ${pointed(action)}`;
    case 'scroll': {
      const direction = action.dx && !action.dy ? 'sideways' : (action.dy ?? 0) < 0 ? 'up' : 'down';
      const isToElement = pointed(action) && action.dx === undefined && action.dy === undefined;
      return isToElement ? `Scroll to ${pointed(action)}` : `Scroll ${direction}${withPointer('in', action)}`;
    }
    case 'drag':
      return `Drag ${pointed(action.from)} to ${pointed(action.to)}`;
    case 'dialog':
      return action.accept ? 'Accept the dialog' : 'Dismiss the dialog';
    case 'tab':
      if (action.op === 'new') return `Open a new tab${action.url ? ` at ${clip(action.url, 200)}` : ''}`;
      return `${action.op === 'switch' ? 'Switch to' : 'Close'} ${action.id ? `tab ${action.id}` : 'the tab'}`;
    case 'upload':
      return `Upload ${clip(action.files.join(', '), 120)}${withPointer('with', action)}`;
    case 'wait':
      return action.text === undefined ? `Wait ${action.ms} ms` : `Wait for "${clip(action.text, 80)}"`;
    case 'launch':
      return `Open the ${action.app === 'files' ? 'file manager' : action.app}`;
    case 'ask_human':
      return `Ask for a person: ${clip(action.reason, 200)}`;
  }
}

/** Says what kind of thing a person did, and never what they typed or where. Mouse moves are left out. */
export function personSummaryOf({ type }: Action | RawInput): string | undefined {
  if (['hover', 'wait', 'move', 'up'].includes(type)) return undefined;
  if (['type', 'press', 'key', 'compose', 'text', 'paste'].includes(type)) return 'A person used the keyboard';
  if (['click', 'drag', 'scroll', 'down', 'wheel', 'touch'].includes(type)) return 'A person used the mouse';
  if (type === 'dialog') return 'A person answered a dialog';
  if (type === 'upload') return 'A person chose files';
  if (type === 'launch') return 'A person started a program';
  return 'A person went to another page or window';
}
