import type { StreamFrame } from '../../protocol/stream.ts';

/** The URL is decoded by hand, so that the page's policy need not allow `data:` images. */
function dataUrlToBlob(dataUrl: string): Blob {
  const text = atob(dataUrl.split(',')[1] ?? '');
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Blob([bytes]);
}

/** Decodes one frame at a time. Of those that arrive meanwhile, only the newest is kept. */
export function createFrameDecoder(
  show: (image: ImageBitmap, frame: StreamFrame) => void,
): (frame: StreamFrame) => void {
  let waiting: StreamFrame | undefined;
  let isBusy = false;

  async function decode(frame: StreamFrame): Promise<void> {
    const image = await createImageBitmap(dataUrlToBlob(frame.data));
    show(image, frame);
    image.close();
  }

  return async (newest) => {
    waiting = newest;
    if (isBusy) return;
    isBusy = true;
    while (waiting) {
      const frame = waiting;
      waiting = undefined;
      // A frame that cannot be decoded leaves the last good picture in place.
      await decode(frame).catch(console.debug);
    }
    isBusy = false;
  };
}
