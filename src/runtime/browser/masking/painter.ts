import { ignoreError } from '../../../base/ignored-errors.ts';
import { within } from '../../../base/waiting.ts';
import type { Browser, PrivatePage } from '../browser.ts';
import { failure } from '../interruption.ts';
import type { Box } from './box.ts';

const PAINT_MS = 15_000;

export interface Painting {
  /** The picture in base64. Without one, a notice is painted that says why the page is not shown. */
  png?: string;
  /** The boxes to paint over, as fractions of the picture's width. */
  covers: Box[];
  width: number;
  height: number;
  quality: number;
}

/** Runs in the painter's page, so it may use only its argument and the browser's globals. */
async function paintInPage({ png, covers, width, height, quality }: Painting): Promise<string> {
  const canvas = document.querySelector('canvas') ?? document.body.appendChild(document.createElement('canvas'));
  Object.assign(canvas, { width, height, hidden: true });
  const context = canvas.getContext('2d', { alpha: false, willReadFrequently: true }) as CanvasRenderingContext2D;
  context.fillStyle = '#5b6270';
  if (png === undefined) {
    context.fillRect(0, 0, width, height);
    Object.assign(context, { fillStyle: '#fff', font: `${width / 40}px sans-serif`, textAlign: 'center' });
    context.fillText('This page is not shown while its secrets cannot be masked.', width / 2, height / 2);
  } else {
    const text = atob(png);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const image = await createImageBitmap(new Blob([bytes]));
    context.drawImage(image, 0, 0, width, height);
    image.close();
  }
  for (const { left, top, right, bottom } of covers) {
    const [x, y] = [Math.floor(left * width), Math.floor(top * width)];
    context.fillRect(x, y, Math.ceil(right * width) - x, Math.ceil(bottom * width) - y);
  }
  return canvas.toDataURL('image/jpeg', quality / 100).split(',')[1] ?? '';
}

/**
 * Paints over parts of pictures, in a blank page that has a context and a process to itself. The server then decodes
 * nothing that a browser made, and its own thread does none of the work.
 */
export class Painter {
  readonly #browser: Browser;
  #page: Promise<PrivatePage & { objectId: string | undefined }> | undefined;

  constructor(browser: Browser) {
    this.#browser = browser;
  }

  /** Resolves with a JPEG in base64. */
  async paint(painting: Painting): Promise<string> {
    this.#page ??= this.#open();
    const page = this.#page;
    const painted = page.then(({ session, objectId }) =>
      session.send('Runtime.callFunctionOn', {
        objectId,
        functionDeclaration: String(paintInPage),
        arguments: [{ value: painting }],
        awaitPromise: true,
      }),
    );
    const jpeg: unknown = (await within(painted, PAINT_MS).catch(ignoreError('masking a picture')))?.value.result.value;
    if (typeof jpeg === 'string' && jpeg !== '') return jpeg;
    if (this.#page === page) this.#page = undefined;
    page.then(({ close }) => close(), ignoreError('opening the painter'));
    throw failure('The picture could not be masked. Try again.');
  }

  async #open(): Promise<PrivatePage & { objectId: string | undefined }> {
    const page = await this.#browser.openPrivatePage();
    const global = await page.session
      .send('Runtime.evaluate', { expression: 'globalThis' })
      .catch(ignoreError('opening the painter'));
    return { ...page, objectId: global?.result.objectId };
  }
}
