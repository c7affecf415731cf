import { z } from 'zod';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { sleepOrAbort } from '../../../base/waiting.ts';
import type { Picture, Screen } from '../../../ports/picture.ts';
import type { Point } from '../../browser/page/reading.ts';
import { FrameBroadcast } from '../frame-broadcast.ts';
import type { CuaClient } from './cua-client.ts';

const POLL_MS = 200;
const QUALITY = 75;
const PNG_WIDTH_AT = 16;

const Side = z.int().min(1).max(20_000);
const Size = z.object({ width: Side, height: Side });
const Shot = z.object({ image_data: z.base64() });

/** Supplies pictures of a cua machine. The machine reports no changes, so it is polled while someone listens. */
export class CuaScreen {
  /** The size of a screenshot in pixels, which are the coordinates that actions use. */
  readonly size: Screen;
  readonly #client: CuaClient;
  /** The size in the pointer's own coordinates, which differ from pixels on a Mac. */
  readonly #pointerSpace: Screen;
  readonly frames = new FrameBroadcast((publish, signal) => this.#poll(publish, signal));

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

  toPointer({ x, y }: Point): Point {
    const scaled = (value: number, side: keyof Screen): number => {
      const length = this.#pointerSpace[side];
      return Math.max(0, Math.min(length - 1, Math.round((value * length) / this.size[side])));
    };
    return { x: scaled(x, 'width'), y: scaled(y, 'height') };
  }

  async screenshot(signal: AbortSignal): Promise<Picture> {
    const shot = await this.#client.ask(Shot, 'screenshot', { format: 'jpeg', quality: QUALITY }, signal);
    const bytes = Buffer.from(shot.image_data, 'base64');
    // An older server ignores the format.
    return { mediaType: bytes[0] === 0xff ? 'image/jpeg' : 'image/png', bytes, ...this.size };
  }

  async #poll(publish: (picture: Picture) => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.screenshot(signal).then(publish).catch(ignoreError('taking a cua screenshot'));
      await sleepOrAbort(POLL_MS, signal);
    }
  }
}
