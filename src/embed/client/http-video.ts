import { ivfParser } from './ivf.ts';
import type { VideoFeed } from './video-feed.ts';
import { onAbort } from './waiting.ts';

/** Four seconds of video: a decoder this far behind will not catch up. */
const MAX_DECODE_QUEUE = 60;

/** The same VP8 over a streamed fetch, for networks that pass no UDP. Browsers keep WebCodecs from plain-HTTP pages. */
export const playHttpVideo: VideoFeed = async ({ line, draw, signal, fail }) => {
  const decoder = new VideoDecoder({
    error: fail,
    output(frame) {
      draw(frame, frame.displayWidth, frame.displayHeight, frame.timestamp / 1000);
      frame.close();
    },
  });
  onAbort(signal, () => decoder.state === 'closed' || decoder.close());
  decoder.configure({ codec: 'vp8', optimizeForLatency: true });

  const reader = (await line.open('GET', '/video', { signal })).body?.getReader();
  const parse = ivfParser();
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    for (const { ts, isKey, data } of parse(chunk.value)) {
      decoder.decode(new EncodedVideoChunk({ type: isKey ? 'key' : 'delta', timestamp: ts * 1000, data }));
    }
    if (decoder.decodeQueueSize > MAX_DECODE_QUEUE) throw new Error('This device cannot decode the video in time.');
  }
  throw new Error('The video stream closed.');
};
