import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ignore } from '../../../base/waiting.ts';
import type { Frame, Picture, Screen } from '../../../ports/picture.ts';
import type { CuaClient } from './cua-client.ts';

const POLL_MS = 200;
const QUALITY = 75;
const PNG_WIDTH_AT = 16;

const Side = z.int().min(1).max(20_000);
const Size = z.object({ width: Side, height: Side });
const Shot = z.object({ image_data: z.base64() });

export interface Point {
  x: number;
  y: number;
}

/** Supplies pictures of a cua machine. The machine reports no changes, so it is polled while someone listens. */
export class CuaScreen {
  /** The size of a screenshot in pixels, which are the coordinates that actions use. */
  readonly size: Screen;
  readonly #client: CuaClient;
  /** The size in the pointer's own coordinates, which differ from pixels on a Mac. */
  readonly #pointerSpace: Screen;
  readonly #listeners = new Set<(frame: Frame) => void>();
  #polling: AbortController | undefined;
  #latest: Frame | undefined;

  private constructor(client: CuaClient, size: Screen, pointerSpace: Screen) {
    this.#client = client;
    this.size = size;
    this.#pointerSpace = pointerSpace;
  }

  static async open(client: CuaClient, signal: AbortSignal): Promise<CuaScreen> {
    const { size } = await client.ask(z.object({ size: Size }), 'get_screen_size', {}, signal);
    const png = Buffer.from((await client.ask(Shot, 'screenshot', { format: 'png' }, signal)).image_data, 'base64');
    const pixels = Size.parse({ width: png.readUInt32BE(PNG_WIDTH_AT), height: png.readUInt32BE(PNG_WIDTH_AT + 4) });
    return new CuaScreen(client, pixels, size);
  }

  /** Converts a point to the pointer's coordinates, and clamps it to the screen. */
  toPointer({ x, y }: Point): Point {
    const scaled = (value: number, side: keyof Screen): number =>
      Math.max(
        0,
        Math.min(this.#pointerSpace[side] - 1, Math.round((value * this.#pointerSpace[side]) / this.size[side])),
      );
    return { x: scaled(x, 'width'), y: scaled(y, 'height') };
  }

  async screenshot(signal: AbortSignal): Promise<Picture> {
    const shot = await this.#client.ask(Shot, 'screenshot', { format: 'jpeg', quality: QUALITY }, signal);
    const bytes = Buffer.from(shot.image_data, 'base64');
    // An older server ignores the format.
    return { mediaType: bytes[0] === 0xff ? 'image/jpeg' : 'image/png', bytes, ...this.size };
  }

  listen(listener: (frame: Frame) => void): () => void {
    const own = (frame: Frame): void => listener(frame);
    this.#listeners.add(own);
    if (this.#latest) own(this.#latest);
    if (!this.#polling) this.#restart();
    return () => {
      if (this.#listeners.delete(own) && this.#listeners.size === 0) this.#restart();
    };
  }

  /** Forgets the last picture, and any that is on its way. */
  #restart(): void {
    this.#polling?.abort();
    this.#latest = undefined;
    this.#polling = this.#listeners.size > 0 ? new AbortController() : undefined;
    if (this.#polling) this.#poll(this.#polling.signal).catch(ignore);
  }

  close(): void {
    this.#listeners.clear();
    this.#restart();
  }

  async #poll(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const picture = await this.screenshot(signal).catch(ignore);
      if (picture && !signal.aborted && !(this.#latest && Buffer.compare(picture.bytes, this.#latest.bytes) === 0)) {
        const frame = { ...picture, ts: Date.now() };
        this.#latest = frame;
        for (const listener of [...this.#listeners]) listener(frame);
      }
      await sleep(POLL_MS, undefined, { signal });
    }
  }
}
