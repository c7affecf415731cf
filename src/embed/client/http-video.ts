import { IvfReader, isKeyFrame } from '../../base/ivf-reader.ts';
import { LinkWatch, type VideoSize } from '../../base/link-watch.ts';
import { onAbort, type VideoFeed } from './video-feed.ts';

/** This is four seconds of video, and a decoder that far behind will not catch up. */
const MAX_DECODE_QUEUE = 60;

/** Plays VP8 from a streamed fetch, for networks that pass no UDP. Browsers keep WebCodecs from plain-HTTP pages. */
export const playHttpVideo: VideoFeed = async ({ api, draw, signal, fail }) => {
  const decoder = new VideoDecoder({
    error: fail,
    output(frame) {
      draw(frame, frame.displayWidth, frame.displayHeight, frame.timestamp / 1000);
      frame.close();
    },
  });
  onAbort(signal, () => decoder.state === 'closed' || decoder.close());
  // VP8 is always BT.601, but WebCodecs assumes BT.709. The rest says that the page was sRGB.
  const colorSpace = { matrix: 'smpte170m', primaries: 'bt709', transfer: 'iec61966-2-1', fullRange: false } as const;
  decoder.configure({ codec: 'vp8', optimizeForLatency: true, colorSpace });

  const link = new LinkWatch();
  /** Plays one size of the video, and says whether it ended because the link needs the other. */
  async function play(size: VideoSize): Promise<boolean> {
    const query = size === 'full' ? {} : { size };
    const reader = (await api.open('GET /api/sessions/:id/video', { signal, query })).body?.getReader();
    const ivf = new IvfReader();
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      for (const { ts, data } of ivf.read(chunk.value)) {
        decoder.decode(new EncodedVideoChunk({ type: isKeyFrame(data) ? 'key' : 'delta', timestamp: ts * 1000, data }));
      }
      if (ivf.newestTs) link.noteArrival(ivf.newestTs, performance.now(), chunk.value.length);
      if (link.size !== size || decoder.decodeQueueSize > MAX_DECODE_QUEUE) break;
    }
    // Closing the connection drops the stale video in every buffer on the way, which the server cannot see.
    await reader?.cancel();
    return link.size !== size;
  }
  while (await play(link.size));
  fail();
};
