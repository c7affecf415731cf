import { setTimeout as sleep } from 'node:timers/promises';
import { ignore } from '../../../base/waiting.ts';
import type { Frame, Picture, Screen } from '../../../ports/picture.ts';
import { failure } from '../../browser/interruption.ts';
import type { Guest } from './guest.ts';

const FRAME_MS = 1000 / 30;
const RETRY_MS = 500;

/** Returns the size that a baseline JPEG declares. */
export function jpegSizeOf(bytes: Buffer): Screen | undefined {
  if (bytes[0] !== 0xff || bytes[1] !== 0xd8) return undefined;
  for (let at = 2; at + 9 <= bytes.length && bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    const marker = bytes.readUInt8(at + 1);
    if (marker === 0xc0) return { height: bytes.readUInt16BE(at + 5), width: bytes.readUInt16BE(at + 7) };
    // Only JFIF and quantisation tables come first. Anything else could hide another size.
    if (marker !== 0xe0 && marker !== 0xdb) break;
  }
  return undefined;
}

/** Supplies pictures of a desktop. The guest encodes a frame only on request, and only if something was drawn. */
export class Camera {
  readonly #guest: Guest;
  readonly #screen: Screen;
  readonly #listeners = new Set<(frame: Frame) => void>();
  #filming: AbortController | undefined;
  #newest: Frame | undefined;

  constructor(guest: Guest, screen: Screen) {
    this.#guest = guest;
    this.#screen = screen;
  }

  async screenshot(signal: AbortSignal): Promise<Picture> {
    return this.#pictureOf((await this.#guest.ask('frame', {}, { signal })).body);
  }

  listen(listener: (frame: Frame) => void): () => void {
    this.#listeners.add(listener);
    if (this.#newest) listener(this.#newest);
    if (!this.#filming) {
      this.#filming = new AbortController();
      this.#film(this.#filming.signal);
    }
    return () => {
      if (this.#listeners.delete(listener) && this.#listeners.size === 0) this.close();
    };
  }

  close(): void {
    this.#listeners.clear();
    this.#filming?.abort();
    this.#filming = undefined;
    this.#newest = undefined;
  }

  async #film(signal: AbortSignal): Promise<void> {
    let after: number | undefined;
    let dueAt = 0;
    while (!signal.aborted) {
      try {
        const { value, body } = await this.#guest.ask('frame', { after }, { signal });
        after = value;
        if (body.length > 0 && !signal.aborted) this.#show(body);
        // The rate is averaged over two frames, so a change after a pause is sent without delay.
        dueAt = Math.max(dueAt + FRAME_MS, performance.now());
        await sleep(Math.max(0, dueAt - performance.now()), undefined, { signal });
      } catch {
        await sleep(RETRY_MS, undefined, { signal }).catch(ignore);
      }
    }
  }

  #show(bytes: Buffer): void {
    if (this.#newest && bytes.equals(this.#newest.bytes)) return;
    const frame = { ...this.#pictureOf(bytes), ts: Date.now() };
    this.#newest = frame;
    for (const listener of [...this.#listeners]) listener(frame);
  }

  #pictureOf(bytes: Buffer): Picture {
    const { width, height } = this.#screen;
    const size = jpegSizeOf(bytes);
    if (size?.width !== width || size.height !== height) throw failure('The desktop sent no picture of its screen.');
    return { mediaType: 'image/jpeg', bytes, width, height };
  }
}
