import { drawVideo, onAbort, onEachFrame, silentVideo, type VideoFeed } from './video-feed.ts';

/** WebRTC. The server is ICE-lite, so the offer needs no candidates and goes out at once. */
export const playWhep: VideoFeed = async ({ api, session, draw, signal, fail }) => {
  const peer = new RTCPeerConnection({ iceServers: session.iceServers ?? [], bundlePolicy: 'max-bundle' });
  const video = silentVideo();
  onAbort(signal, () => {
    peer.close();
    video.srcObject = null;
  });
  peer.onconnectionstatechange = () => {
    if (peer.connectionState === 'failed') fail();
  };
  const { receiver } = peer.addTransceiver('video', { direction: 'recvonly' });
  video.srcObject = new MediaStream([receiver.track]);
  onEachFrame(video, signal, () => drawVideo(video, draw));
  video.play().catch(fail);

  const offer = await peer.createOffer();
  await peer.setLocalDescription(offer);
  // Not aborted with the rest: only the answer says what to delete.
  const answer = await api.open('POST', '/whep', { body: new Blob([offer.sdp ?? ''], { type: 'application/sdp' }) });
  const resource = answer.headers.get('location')?.split(api.path)[1];
  const keptAlive: typeof fetch = (url, init) => fetch(url, { ...init, keepalive: true });
  // If this request fails, the server drops the peer once it falls silent.
  if (resource) onAbort(signal, () => void api.open('DELETE', resource, { fetch: keptAlive }).catch(() => {}));
  await peer.setRemoteDescription({ type: 'answer', sdp: await answer.text() });
};
