import type { Frame } from '../ports/picture.ts';

/** Returns a function that turns frames into data URLs. Each frame is encoded once for all its viewers. */
export function createDataUrlEncoder(): (frame: Frame) => string {
  const encoded = new WeakMap<Frame, string>();
  return (frame) => {
    const url = encoded.get(frame) ?? `data:${frame.mediaType};base64,${Buffer.from(frame.bytes).toString('base64')}`;
    encoded.set(frame, url);
    return url;
  };
}
