/**
 * Runs in a page, and does what MediaMTX's player does: it is given only a URL, offers every kind of track, trickles
 * its candidates by PATCH, and shows all tracks in one element. What happens is kept in `window.player`.
 */
export async function playLikeMediaMtx(url, kinds) {
  const video = Object.assign(document.createElement('video'), { muted: true, autoplay: true });
  document.body.append(video);
  const peer = new RTCPeerConnection();
  for (const kind of kinds) {
    if (kind === 'data') peer.createDataChannel('');
    else peer.addTransceiver(kind, { direction: 'recvonly' });
  }
  const stream = new MediaStream();
  peer.ontrack = ({ track }) => {
    stream.addTrack(track);
    video.srcObject = stream;
  };
  const patches = [];
  let locate;
  const located = new Promise((resolve) => {
    locate = resolve;
  });
  peer.onicecandidate = async ({ candidate }) => {
    if (!candidate?.candidate) return;
    const ice = ['ufrag', 'pwd'].map((name) => new RegExp(`a=ice-${name}:.*`).exec(peer.localDescription.sdp)[0]);
    const body = [...ice, 'm=video 9 UDP/TLS/RTP/SAVPF 96', 'a=mid:0', `a=${candidate.candidate}`, ''].join('\r\n');
    const headers = { 'content-type': 'application/trickle-ice-sdpfrag', 'if-match': '*' };
    patches.push((await fetch(await located, { method: 'PATCH', headers, body })).status);
  };
  const offer = await peer.createOffer();
  await peer.setLocalDescription(offer);
  const answer = await fetch(url, { method: 'POST', headers: { 'content-type': 'application/sdp' }, body: offer.sdp });
  const sdp = await answer.text();
  if (answer.status !== 201) throw new Error(sdp);
  const location = new URL(answer.headers.get('location'), url).href;
  locate(location);
  await peer.setRemoteDescription({ type: 'answer', sdp });
  function pixel() {
    const context = document.createElement('canvas').getContext('2d');
    context.drawImage(video, 0, 0);
    return [...context.getImageData(12, 12, 1, 1).data];
  }
  window.player = { patches, pixel, peer };
  return { sdp, location };
}
