import type { Vector2, Vector3 } from 'three';
import { speechSeconds } from '../avatar/behaviour.ts';

const MAX_CHARS = 160;
const MARGIN_PX = 8;
const TAIL_PX = 16;
const LINGER_S = 1.5;

/** The bubble is HTML, so that its text is sharp, can be selected, and is read out by screen readers. */
export class Bubble {
  readonly #box = document.createElement('div');
  readonly #text = document.createElement('div');
  readonly #tail = document.createElement('div');
  #leftS = 0;
  #width = 0;
  #height = 0;
  #x = -1;
  #y = -1;

  constructor(host: HTMLElement) {
    this.#box.part.add('bubble');
    this.#box.role = 'status';
    Object.assign(this.#box.style, {
      position: 'absolute',
      top: '0',
      left: '0',
      boxSizing: 'border-box',
      width: 'max-content',
      maxWidth: 'min(250px, 48%)',
      padding: '8px 13px',
      background: '#fffdf9',
      font: '500 13px/1.35 var(--agent-font, system-ui, sans-serif)',
      overflowWrap: 'anywhere',
      filter: 'drop-shadow(0 3px 8px rgb(80 40 20 / 0.25))',
      visibility: 'hidden',
    });
    Object.assign(this.#tail.style, { position: 'absolute', width: '11px', height: '11px', background: 'inherit' });
    this.#box.append(this.#tail, this.#text);
    host.append(this.#box);
  }

  get isShown(): boolean {
    return this.#leftS > 0;
  }

  show(text: string, kind: 'speech' | 'thought'): void {
    const characters = [...text.slice(0, MAX_CHARS * 4).trim()];
    if (characters.length === 0) return;
    const isSpeech = kind === 'speech';
    this.#text.textContent = characters.slice(0, MAX_CHARS).join('') + (characters.length > MAX_CHARS ? '…' : '');
    Object.assign(this.#box.style, {
      color: isSpeech ? '#2b2433' : '#5d5468',
      fontStyle: isSpeech ? 'normal' : 'italic',
      borderRadius: isSpeech ? '13px' : '20px',
    });
    Object.assign(this.#tail.style, {
      bottom: isSpeech ? '-4px' : '-14px',
      borderRadius: isSpeech ? '2px' : '50%',
      rotate: '45deg',
    });
    this.#width = this.#box.offsetWidth;
    this.#height = this.#box.offsetHeight;
    this.#leftS = speechSeconds(text) + LINGER_S;
    this.#x = -1;
  }

  /** `anchor` is the speaker's crown after projection, and `size` the canvas's. */
  update(seconds: number, anchor: Vector3, size: Vector2): void {
    this.#leftS -= seconds;
    const { style } = this.#box;
    if (!this.isShown) {
      this.#text.textContent = '';
      style.visibility = 'hidden';
      return;
    }
    const x = Math.round(((anchor.x + 1) / 2) * size.x);
    const y = Math.round(((1 - anchor.y) / 2) * size.y);
    // Following each breath would make the text shiver.
    if (this.#x >= 0 && Math.abs(x - this.#x) + Math.abs(y - this.#y) < 5) return;
    this.#x = x;
    this.#y = y;
    const top = y - this.#height - TAIL_PX;
    // With no space above the head it goes beside it, so as not to cover the face.
    const isBeside = top < -TAIL_PX;
    const wanted = isBeside ? x + size.y * 0.25 : x - this.#width * 0.75;
    const left = Math.max(MARGIN_PX, Math.min(wanted, size.x - this.#width - MARGIN_PX));
    style.translate = `${Math.round(left)}px ${Math.max(MARGIN_PX, top)}px`;
    this.#tail.hidden = isBeside;
    style.visibility = Math.abs(anchor.z) < 1 && Math.abs(anchor.x) < 1.1 ? 'visible' : 'hidden';
    this.#tail.style.left = `${Math.max(14, Math.min(x - left - 5, this.#width - 26))}px`;
  }

  close(): void {
    this.#box.remove();
  }
}
