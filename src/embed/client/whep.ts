import { type Draw, drawVideo, onAbort, onEachFrame, silentVideo, type VideoFeed } from './video-feed.ts';

declare const MediaStreamTrackProcessor:
  | (new (init: {
      track: MediaStreamTrack;
    }) => { readable: ReadableStream<VideoFrame> })
  | undefined;

/** Chromium hands over each frame as it is decoded. A video element holds it until the screen's next refresh. */
function drawTrack(track: MediaStreamTrack, draw: Draw, signal: AbortSignal): Promise<void> {
  if (typeof MediaStreamTrackProcessor === 'function') {
    const write = (frame: VideoFrame): void => {
      draw(frame, frame.displayWidth, frame.displayHeight);
      frame.close();
    };
    return new MediaStreamTrackProcessor({ track }).readable.pipeTo(new WritableStream({ write }), { signal });
  }
  const video = silentVideo();
  video.srcObject = new MediaStream([track]);
  onAbort(signal, () => {
    video.srcObject = null;
  });
  onEachFrame(video, signal, () => drawVideo(video, draw));
  return video.play();
}

/** Plays video over WebRTC. The server is ICE-lite, so the offer needs no candidates and goes out at once. */
export const playWhep: VideoFeed = async ({ api, session, draw, signal, fail }) => {
  const peer = new RTCPeerConnection({ iceServers: session.iceServers ?? [], bundlePolicy: 'max-bundle' });
  onAbort(signal, () => peer.close());
  peer.onconnectionstatechange = () => {
    if (peer.connectionState === 'failed') fail();
  };
  const { receiver } = peer.addTransceiver('video', { direction: 'recvonly' });
  drawTrack(receiver.track, draw, signal).catch(fail);

  const offer = await peer.createOffer();
  await peer.setLocalDescription(offer);
  // This request is never aborted, because only its answer names the viewer that must be deleted.
  const answer = await api.open('POST /api/sessions/:id/whep', {
    body: new Blob([offer.sdp ?? ''], { type: 'application/sdp' }),
  });
  const viewerId = answer.headers.get('location')?.split('/').pop();
  const keptAlive: typeof fetch = (url, init) => fetch(url, { ...init, keepalive: true });
  // If this request fails, the server drops the peer once it falls silent.
  const leave = (viewerId: string) =>
    api.connection.call('DELETE /api/sessions/:id/whep/:viewerId', { viewerId, fetch: keptAlive, attempts: 1 });
  if (viewerId) onAbort(signal, () => leave(viewerId).catch(console.debug));
  const sdp = await answer.text();
  // Firefox never tries a loopback address, and would take seconds to say so.
  if (/Firefox/.test(navigator.userAgent) && / (127\.\S+|::1) \d+ typ /.test(sdp)) return fail();
  await peer.setRemoteDescription({ type: 'answer', sdp });
};
