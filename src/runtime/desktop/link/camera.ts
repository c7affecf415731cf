import { ignoreError } from '../../../base/ignored-errors.ts';
import { sleepOrAbort } from '../../../base/waiting.ts';
import type { Picture, Screen } from '../../../ports/picture.ts';
import { failure } from '../../browser/interruption.ts';
import { FrameBroadcast } from '../frame-broadcast.ts';
import type { Guest } from './guest.ts';

const FRAME_MS = 1000 / 30;
const RETRY_MS = 500;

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
export function createCamera(guest: Guest, { width, height }: Screen) {
  async function capture(publish: (picture: Picture) => void, signal: AbortSignal): Promise<void> {
    let after: number | undefined;
    let dueAt = 0;
    while (!signal.aborted) {
      try {
        const { value, body } = await guest.ask('frame', { after }, { signal });
        after = value;
        if (body.length > 0) publish(pictureOf(body));
        // The rate is averaged over two frames, so a change after a pause is sent without delay.
        dueAt = Math.max(dueAt + FRAME_MS, performance.now());
        await sleepOrAbort(dueAt - performance.now(), signal);
      } catch (error) {
        ignoreError('capturing a desktop')(error);
        await sleepOrAbort(RETRY_MS, signal);
      }
    }
  }

  function pictureOf(bytes: Buffer): Picture {
    const size = jpegSizeOf(bytes);
    if (size?.width !== width || size.height !== height) throw failure('The desktop sent no picture of its screen.');
    return { mediaType: 'image/jpeg', bytes, width, height };
  }

  return {
    frames: new FrameBroadcast(capture),
    screenshot: async (signal: AbortSignal) => pictureOf((await guest.ask('frame', {}, { signal })).body),
  };
}
