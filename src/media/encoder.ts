import { availableParallelism } from 'node:os';
import { IvfReader } from '../base/ivf-reader.ts';
import type { Picture, Screen } from '../ports/picture.ts';
import { type Command, type Ffmpeg, startFfmpeg } from './ffmpeg.ts';
import { ivfFrame, ivfHeader } from './ivf.ts';

/** Counts a server's encoders that have yet to make their first frame. */
export class EncoderStarts {
  count = 0;

  /** A start takes a fifth of a second of a core, so a crowd of them would starve the server. Recordings then wait. */
  get isBusy(): boolean {
    return this.count >= availableParallelism();
  }
}

export interface VideoSettings {
  command: Command;
  fps: number;
  kbps: number;
  /** The video for narrow links gives up detail, so that no frame takes long to cross one. */
  isSmall?: boolean;
  starts?: EncoderStarts | undefined;
}

const MAX_VIDEO_PIXELS = { full: 1920 * 1200, small: 640 * 360 };
/** The largest viewport at the largest scale. */
const MAX_INPUT_PIXELS = 3840 * 2160 * 9;
/** ffmpeg stays silent about a picture that it cannot decode. This time must also cover its start on a busy machine. */
const ANSWER_MS = 15_000;

const INPUTS = {
  'image/jpeg': { fourcc: 'MJPG', decoder: 'mjpeg' },
  'image/png': { fourcc: 'MPNG', decoder: 'png' },
};

/** Returns a size that is even, as 4:2:0 colour requires, and small enough to encode in real time. */
export function videoSizeOf({ width, height }: Screen, { isSmall }: VideoSettings): Screen {
  const factor = Math.min(1, Math.sqrt(MAX_VIDEO_PIXELS[isSmall ? 'small' : 'full'] / (width * height)));
  const even = (length: number): number => 2 * Math.round((length * factor) / 2);
  return { width: even(width), height: even(height) };
}

function argumentsFor(decoder: string, { width, height }: Screen, { kbps, command, isSmall }: VideoSettings): string[] {
  const fit = `scale=${width}:${height}:force_original_aspect_ratio=decrease:force_divisible_by=2:flags=bilinear`;
  const options = [
    // A page controls these bytes, so ffmpeg is allowed one container, one decoder and no input but the pipe.
    `-protocol_whitelist pipe -f ivf -codec_whitelist ${decoder} -c:v ${decoder} -max_pixels ${MAX_INPUT_PIXELS}`,
    '-probesize 32 -analyzeduration 0 -threads 1 -i pipe:0 -xerror',
    `-filter_threads 1 -vf ${fit}:out_range=tv,format=yuv420p,pad=${width}:${height}:-1:-1:0x1c2230`,
    `${command.isOld ? '-vsync' : '-fps_mode'} passthrough -enc_time_base 1:1000`,
    '-c:v libvpx -threads 1 -deadline realtime -cpu-used -6 -lag-in-frames 0 -auto-alt-ref 0 -static-thresh 100',
    `-b:v ${kbps}k -minrate ${kbps}k -maxrate ${kbps}k -bufsize ${kbps / 2}k -qmin 4 -qmax ${isSmall ? 63 : 50}`,
    // An odd timestamp requests a key frame, because a running ffmpeg cannot be asked in any other way.
    '-g 1000000 -keyint_min 1000000 -force_key_frames expr:mod(round(t*1000),2)',
    '-protocol_whitelist pipe -flush_packets 1 -f ivf pipe:1',
  ];
  return options.flatMap((line) => line.split(' '));
}

/** One ffmpeg process, which encodes one picture at a time into a VP8 frame. */
export class Encoder {
  readonly mediaType: Picture['mediaType'];
  readonly #ffmpeg: Ffmpeg;
  /** Timestamps are evenly spaced, or the encoder would save up bits in a pause and spend them in a burst. */
  readonly #spacingMs: number;
  readonly #starts: EncoderStarts | undefined;
  #count = 0;
  #waiting: { resolve(data: Uint8Array): void; reject(error: Error): void } | undefined;
  #failure: Error | undefined;

  constructor(settings: VideoSettings, mediaType: Picture['mediaType'], size: Screen) {
    const { fourcc, decoder } = INPUTS[mediaType];
    this.mediaType = mediaType;
    this.#starts = settings.starts;
    this.#spacingMs = 2 * Math.round(500 / settings.fps);
    this.#ffmpeg = startFfmpeg(settings.command, argumentsFor(decoder, size, settings));
    this.#ffmpeg.input.write(ivfHeader(fourcc, size));
    this.#ffmpeg.exited.then((problem) => this.#fail(new Error(problem ?? 'ffmpeg ended.')));
    const reader = new IvfReader();
    this.#ffmpeg.output.on('data', (chunk: Buffer) => {
      try {
        for (const { data } of reader.read(chunk)) this.#answer(data);
      } catch (error) {
        this.#fail(error as Error);
      }
    });
  }

  async encode({ bytes }: Picture, isKey: boolean): Promise<Uint8Array> {
    if (this.#failure) throw this.#failure;
    // ffmpeg counts from the first picture, so that one's time must be 0. It is a key frame anyway.
    const ts = this.#count * this.#spacingMs + (isKey && this.#count > 0 ? 1 : 0);
    const starts = this.#count++ === 0 ? this.#starts : undefined;
    if (starts) starts.count++;
    const timer = setTimeout(() => this.#fail(new Error('ffmpeg did not answer.')), ANSWER_MS);
    return new Promise<Uint8Array>((resolve, reject) => {
      this.#waiting = { resolve, reject };
      this.#ffmpeg.input.write(ivfFrame({ ts, data: bytes }));
    }).finally(() => {
      clearTimeout(timer);
      if (starts) starts.count--;
    });
  }

  async close(): Promise<void> {
    this.#fail(new Error('The encoder was closed.'));
    await this.#ffmpeg.exited;
  }

  /** Frames are matched to pictures by order, which decides who may see them. An extra frame is therefore an error. */
  #answer(data: Uint8Array): void {
    if (!this.#waiting) throw new Error('ffmpeg made a frame that was not asked for.');
    this.#waiting.resolve(data);
    this.#waiting = undefined;
  }

  #fail(error: Error): void {
    this.#failure ??= error;
    this.#waiting?.reject(this.#failure);
    this.#ffmpeg.kill();
  }
}
