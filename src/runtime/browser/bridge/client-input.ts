import type { Protocol } from 'devtools-protocol';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { CdpSession } from '../cdp/connection.ts';
import { hidePasswords } from '../focus.ts';
import type { Tab } from '../tab.ts';
import type { Command } from './command-rules.ts';

const MAX_HELD = 32;

/** Tracks what one client's input leaves behind: keys and buttons that are down, and passwords to scrub. */
export class ClientInput {
  readonly #vault: SecretVault;
  readonly #releases = new Map<string, () => Promise<unknown>>();
  #typedIn: Tab | undefined;

  constructor(vault: SecretVault) {
    this.#vault = vault;
  }

  /** Call this before each command, so that a typed password is hidden before anything can submit it. */
  async learnPasswords(command: Command): Promise<void> {
    const tab = this.#typedIn;
    if (!tab || isTyping(command)) return;
    await hidePasswords(tab, this.#vault);
    this.#typedIn = undefined;
  }

  note(command: Command, session: CdpSession, tab: Tab | undefined): void {
    const { method, params, sessionId } = command;
    if (isTyping(command) && params.text) this.#typedIn = tab;
    if (method === 'Input.dispatchKeyEvent') {
      const { type, key, code, windowsVirtualKeyCode } = params as unknown as Protocol.Input.DispatchKeyEventRequest;
      const release = () => session.send(method, { type: 'keyUp', key, code, windowsVirtualKeyCode });
      if (type !== 'char') this.#set(`${sessionId} key ${code || key}`, type === 'keyUp' ? undefined : release);
    } else if (method === 'Input.dispatchMouseEvent') {
      const { type, x, y, button } = params as unknown as Protocol.Input.DispatchMouseEventRequest;
      // A release with a click count of 0 is not a click.
      const release = () => session.send(method, { type: 'mouseReleased', x, y, button, clickCount: 0 });
      if (type === 'mousePressed') this.#set(`${sessionId} button ${button}`, release);
      if (type === 'mouseReleased') this.#set(`${sessionId} button ${button}`, undefined);
    }
  }

  releaseAll(): Promise<unknown> {
    const releases = [...this.#releases.values()];
    this.#releases.clear();
    return Promise.allSettled(releases.map((release) => release()));
  }

  #set(name: string, release: (() => Promise<unknown>) | undefined): void {
    if (!release) this.#releases.delete(name);
    else if (this.#releases.size < MAX_HELD) this.#releases.set(name, release);
  }
}

function isTyping({ method, params: { key, text } }: Command): boolean {
  if (method === 'Input.insertText') return true;
  return method === 'Input.dispatchKeyEvent' && key !== 'Enter' && key !== 'Tab' && text !== '\r';
}
