/**
 * Runs in the viewer's browser, so it uses nothing from outside itself. It plays one transport and reads the time
 * that each picture shows. With `measureMs` 0 it stops at the first picture.
 */
export async function play({ transport, url, token, stamp: { bits, cellPx }, fps, warmUpMs, measureMs, isNarrow }) {
  const closing = new AbortController();
  const { signal } = closing;
  const headers = { authorization: `Bearer ${token}` };
  const context = new OffscreenCanvas(bits * cellPx, cellPx).getContext('2d', { willReadFrequently: true });
  const first = Promise.withResolvers();
  const delays = new Map();
  let bytes = 0;
  let received = async () => bytes;

  function show(picture) {
    context.drawImage(picture, 0, 0);
    const row = context.getImageData(0, cellPx / 2, bits * cellPx, 1).data;
    let time = 0;
    for (let bit = 0; bit < bits; bit++) if (row[(bit + 0.5) * cellPx * 4] > 128) time += 2 ** bit;
    // A video element can be black at its first callback, which is no picture yet.
    if (time === 0) return;
    if (!delays.has(time)) delays.set(time, (Date.now() - time) % 2 ** bits);
    first.resolve();
  }

  async function showJpeg(base64) {
    const picture = await createImageBitmap(new Blob([Uint8Array.fromBase64(base64)]));
    show(picture);
    picture.close();
  }

  async function* chunksOf(path) {
    const response = await fetch(url + path, { headers, signal });
    if (!response.ok) throw new Error(await response.text());
    for await (const chunk of response.body) {
      bytes += chunk.length;
      yield chunk;
    }
  }

  const players = {
    async webrtc() {
      const peer = new RTCPeerConnection();
      const video = document.body.appendChild(Object.assign(document.createElement('video'), { muted: true }));
      video.srcObject = new MediaStream([peer.addTransceiver('video', { direction: 'recvonly' }).receiver.track]);
      video.play().catch(() => {});
      video.requestVideoFrameCallback(function onFrame() {
        show(video);
        video.requestVideoFrameCallback(onFrame);
      });
      received = async () =>
        [...(await peer.getStats()).values()].find(({ type }) => type === 'transport').bytesReceived;
      await peer.setLocalDescription();
      const response = await fetch(`${url}/whep`, { method: 'POST', headers, body: peer.localDescription.sdp });
      let sdp = await response.text();
      if (!response.ok) throw new Error(sdp);
      const port = / (\d+) typ host/.exec(sdp)[1];
      if (isNarrow) sdp = sdp.replace(`${port} typ host`, `${await window.narrowUdp(Number(port))} typ host`);
      await peer.setRemoteDescription({ type: 'answer', sdp });
      await new Promise((resolve) => signal.addEventListener('abort', resolve));
      await fetch(new URL(response.headers.get('location'), url), { method: 'DELETE', headers });
      peer.close();
    },
    async http() {
      const output = (frame) => {
        show(frame);
        frame.close();
      };
      const decoder = new VideoDecoder({ output, error: first.reject });
      decoder.configure({ codec: 'vp8', optimizeForLatency: true });
      let rest = new Uint8Array();
      let at = 32;
      for await (const chunk of chunksOf('/video')) {
        const all = new Uint8Array(rest.length + chunk.length);
        all.set(rest);
        all.set(chunk, rest.length);
        while (at + 12 <= all.length) {
          const end = at + 12 + new DataView(all.buffer).getUint32(at, true);
          if (end > all.length) break;
          const data = all.subarray(at + 12, end);
          decoder.decode(new EncodedVideoChunk({ type: data[0] & 1 ? 'delta' : 'key', timestamp: 0, data }));
          at = end;
        }
        rest = all.subarray(at);
        at = Math.max(0, at - all.length);
      }
    },
    async sse() {
      const decoder = new TextDecoder();
      let rest = '';
      for await (const chunk of chunksOf(`/stream?fps=${fps}`)) {
        const messages = (rest + decoder.decode(chunk, { stream: true })).split('\n\n');
        rest = messages.pop();
        const frame = messages.findLast((message) => message.startsWith('event: frame'));
        if (frame) showJpeg(JSON.parse(frame.slice(frame.indexOf('{'))).data.split(',')[1]);
      }
    },
    async peer() {
      const socket = new WebSocket(url);
      signal.addEventListener('abort', () => socket.close());
      socket.onerror = () => first.reject(new Error("agent-browser's stream could not be read."));
      socket.onmessage = ({ data }) => {
        bytes += data.length;
        const message = JSON.parse(data);
        if (message.type === 'frame') showJpeg(message.data);
      };
    },
  };

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const joinedAt = performance.now();
  const playing = players[transport]().catch(first.reject);
  setTimeout(() => first.reject(new Error(`No picture came over ${transport}.`)), 30_000);
  try {
    await first.promise;
    const firstMs = performance.now() - joinedAt;
    await sleep(warmUpMs);
    const [bytesBefore, shownBefore] = [await received(), delays.size];
    await sleep(measureMs);
    return { firstMs, bytes: (await received()) - bytesBefore, delays: [...delays.values()].slice(shownBefore) };
  } finally {
    closing.abort();
    await playing;
  }
}
