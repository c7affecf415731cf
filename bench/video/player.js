/**
 * Runs in the viewer's browser, so it uses nothing from outside itself. It plays one transport and reads the time
 * that each picture shows. With `measureMs` 0 it stops at the first picture.
 */
export async function play({ transport, url, token, stamp: { bits, cellPx }, fps, warmUpMs, measureMs, pictures }) {
  const closing = new AbortController();
  const { signal } = closing;
  const headers = { authorization: `Bearer ${token}` };
  const context = new OffscreenCanvas(bits * cellPx, cellPx).getContext('2d', { willReadFrequently: true });
  const first = Promise.withResolvers();
  const delays = new Map();
  let bytes = 0;
  let sampling;
  let received = async () => bytes;

  function show(picture) {
    context.drawImage(picture, 0, 0);
    const row = context.getImageData(0, cellPx / 2, bits * cellPx, 1).data;
    let time = 0;
    for (let bit = 0; bit < bits; bit++) if (row[(bit + 0.5) * cellPx * 4] > 128) time += 2 ** bit;
    if (!delays.has(time)) delays.set(time, (Date.now() - time) % 2 ** bits);
    first.resolve();
    if (sampling) {
      const canvas = Object.assign(document.createElement('canvas'), { width: 1280, height: 720 });
      canvas.getContext('2d').drawImage(picture, 0, 0);
      sampling.resolve(canvas.toDataURL());
      sampling = undefined;
    }
  }

  function showFrame(frame) {
    show(frame);
    frame.close();
  }

  /** Resolves with the next picture, as a PNG in a data URL. */
  function takeSample() {
    sampling = Promise.withResolvers();
    return sampling.promise;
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
      const { track } = peer.addTransceiver('video', { direction: 'recvonly' }).receiver;
      new MediaStreamTrackProcessor({ track }).readable.pipeTo(new WritableStream({ write: showFrame }));
      received = async () =>
        [...(await peer.getStats()).values()].find(({ type }) => type === 'transport').bytesReceived;
      await peer.setLocalDescription();
      const response = await fetch(`${url}/whep`, { method: 'POST', headers, body: peer.localDescription.sdp });
      const sdp = await response.text();
      if (!response.ok) throw new Error(sdp);
      await peer.setRemoteDescription({ type: 'answer', sdp });
      await new Promise((resolve) => signal.addEventListener('abort', resolve));
      await fetch(new URL(response.headers.get('location'), url), { method: 'DELETE', headers });
      peer.close();
    },
    async http() {
      const decoder = new VideoDecoder({ output: showFrame, error: first.reject });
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
    const run = { firstMs, bytes: (await received()) - bytesBefore, delays: [...delays.values()].slice(shownBefore) };
    const samples = [];
    while (samples.length < pictures) samples.push(await sleep(300).then(takeSample));
    return { ...run, samples };
  } finally {
    closing.abort();
    await playing;
  }
}
