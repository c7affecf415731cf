import { once } from 'node:events';
import { readFileSync, readlinkSync } from 'node:fs';
import { get } from 'node:http';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isKeyFrame } from '../src/base/ivf-reader.ts';
import { findPrograms } from '../src/runtime/sandbox/programs.ts';
import { descendantsOf } from './support/descendants.ts';
import { noBrowser, serve, watch } from './support/server.ts';
import {
  changesIn,
  collectVideo,
  coloursOf,
  nameOf,
  noFfmpeg,
  paint,
  startColourSite,
  watchVideo,
} from './support/video.ts';
import { playLikeMediaMtx } from './support/whep-player.ts';

const MAX_VIEWERS = 6;

/** Runs in the viewer's page. It is given no ICE servers, so it reaches nothing but this server. */
async function playWhep({ url, token }) {
  const peer = new RTCPeerConnection();
  const video = Object.assign(document.createElement('video'), { muted: true, autoplay: true });
  document.body.append(video);
  peer.addTransceiver('video', { direction: 'recvonly' });
  peer.ontrack = ({ track }) => Object.assign(video, { srcObject: new MediaStream([track]) });
  await peer.setLocalDescription();
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/sdp' };
  const response = await fetch(url, { method: 'POST', headers, body: peer.localDescription.sdp });
  const sdp = await response.text();
  await peer.setRemoteDescription({ type: 'answer', sdp });
  const context = new OffscreenCanvas(64, 64).getContext('2d');
  window.pixels = [];
  video.requestVideoFrameCallback(function sample() {
    context.drawImage(video, 0, 0);
    const pixel = [...context.getImageData(12, 12, 1, 1).data];
    // Chromium's first callback can come while the element is still black.
    if (window.pixels.length > 0 || pixel.slice(0, 3).some(Boolean)) window.pixels.push(pixel);
    video.requestVideoFrameCallback(sample);
  });
  return { status: response.status, sdp, ...Object.fromEntries(response.headers) };
}

describe.skipIf(noBrowser || noFfmpeg)('live video', () => {
  let site;
  let server;
  let browser;

  beforeAll(async () => {
    site = await startColourSite();
    const video = ['--max-viewers', String(MAX_VIEWERS), '--webrtc-ports', '41200-41260'];
    // Viewers are only told of this relay. Nothing connects to it.
    const turn = ['--turn-url', `turn:${site.endpoint}`];
    const env = { AGENT_COMPUTER_TURN_SECRET: 'shared-with-the-relay' };
    server = await serve(['--price', '0', '--allow-private', site.endpoint, ...video, ...turn], { env });
    const args = ['--allow-loopback-in-peer-connection', '--disable-features=WebRtcHideLocalIpsWithMdns'];
    browser = await chromium.launch({ executablePath: findPrograms().chromium, args });
  });
  afterAll(() => Promise.all([browser.close(), site.close()]));

  async function hire(request = {}) {
    const viewport = { width: 640, height: 360 };
    const session = await server.hire({ startUrl: site.url, record: false, viewport, ...request });
    onTestFinished(session.stop);
    return session;
  }
  const encoders = () => descendantsOf(server.pid).filter(({ name }) => name === 'ffmpeg');
  const watchersOf = (session) => async () => (await session.info()).watchers;
  const mint = async (session, scope) => (await session.post('/tokens', { scopes: [scope] })).body;

  async function watchWhep(session, token = session.watchToken) {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(site.url);
    const answer = await page.evaluate(playWhep, { url: `${server.url}${session.path}/whep`, token });
    return { ...answer, story: async () => changesIn((await page.evaluate(() => window.pixels)).map(nameOf)) };
  }

  test('one encoder serves all viewers, a late one too, and none runs for nobody', async () => {
    const session = await hire({ maxSpendUsd: '0.50' });
    expect(session).toMatchObject({ screen: { width: 640, height: 360 }, maxSpendUsd: '0.50', maxDurationS: 900 });
    await paint(session, 'g');
    expect(encoders()).toEqual([]);

    const before = Date.now();
    const first = await watchVideo(server, session);
    await expect.poll(() => first.frames.length).toBeGreaterThan(7);
    const late = await watchVideo(server, session);
    await expect.poll(late.colour).toBe('green');
    expect(changesIn(await first.colours())).toEqual(['green']);
    expect(isKeyFrame(late.frames[0].data)).toBe(true);
    expect(first.frames[0].ts).toBeGreaterThanOrEqual(before);
    expect(first.frames[0].ts).toBeLessThanOrEqual(Date.now());
    expect(await watchersOf(session)()).toBe(2);
    expect(encoders()).toHaveLength(1);
    if (session.isolation === 'jail') {
      const [{ pid }] = encoders();
      expect(readlinkSync(`/proc/${pid}/ns/net`)).not.toBe(readlinkSync('/proc/self/ns/net'));
      expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).not.toContain('AGENT_COMPUTER');
    }

    for (const viewer of [first, late]) viewer.close();
    await expect.poll(encoders).toEqual([]);
    expect(await watchersOf(session)()).toBe(0);
  });

  test('an odd screen at scale 2 gives video at its own size, which ends with the session', async () => {
    const session = await hire({ viewport: { width: 401, height: 333, scale: 2 } });
    const viewer = await watchVideo(server, session);
    await paint(session, 'r');
    await expect.poll(viewer.colour).toBe('red');
    expect(viewer.size()).toEqual({ width: 402, height: 334 });
    await session.stop();
    await viewer.closed;
    for (const answer of [await session.get('/video'), await session.post('/whep', 'v=0')]) {
      expect(answer).toMatchObject({ status: 409, body: { error: 'session_ended' } });
    }
  });

  test('Chromium plays WHEP, and DELETE ends it', async () => {
    const session = await hire();
    const viewer = await watchWhep(session);
    expect(viewer).toMatchObject({ status: 201, 'content-type': 'application/sdp' });
    expect(viewer.sdp).toContain('a=ice-lite');
    expect(viewer.sdp.match(/^a=candidate.*/gm)).toEqual([expect.stringMatching(/ 127\.0\.0\.1 412\d\d typ host/)]);
    expect(viewer.link).toContain(`<turn:${site.endpoint}>; rel="ice-server"; username="`);
    const { iceServers } = await session.info();
    expect(iceServers).toMatchObject([
      { urls: [`turn:${site.endpoint}`], username: expect.stringMatching(/^\d+:ses/) },
    ]);
    expect(JSON.stringify(iceServers) + viewer.link).not.toContain('shared-with-the-relay');

    await expect.poll(viewer.story).toEqual(['blue']);
    await paint(session, 'g');
    await expect.poll(viewer.story).toEqual(['blue', 'green']);
    expect(await watchersOf(session)()).toBe(1);
    expect((await server.as().delete(viewer.location)).status).toBe(404);
    expect((await server.as(session.watchToken).delete(viewer.location)).status).toBe(200);
    expect(await watchersOf(session)()).toBe(0);
    await expect.poll(encoders).toEqual([]);
  });

  test.each([
    ['video', 'audio', 'data'],
    ['audio', 'video'],
  ])('a standard player that offers %s, then %s, plays and trickles with only a URL', async (...kinds) => {
    const session = await hire();
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(site.url);
    const url = `${server.url}${session.path}/whep?token=${session.watchToken}`;
    const { sdp, location } = await page.evaluate(`(${playLikeMediaMtx})(...${JSON.stringify([url, kinds])})`);
    expect(sdp).toMatch(/a=ice-lite\r\nm=.*a=inactive/s);
    await expect.poll(async () => nameOf(await page.evaluate(() => window.player.pixel()))).toBe('blue');
    await expect.poll(() => page.evaluate(() => [...new Set(window.player.patches)])).toEqual([204]);
    expect((await fetch(location, { method: 'PATCH', body: 'a=ice-ufrag:restart\r\n' })).status).toBe(422);
    expect((await fetch(location, { method: 'DELETE' })).status).toBe(200);
    expect((await fetch(location, { method: 'PATCH', body: '' })).status).toBe(404);
  });

  test('a bad offer is refused and keeps no seat, and a crowd cannot keep the hirer out', async () => {
    const session = await hire();
    const guest = server.as(session.watchToken);
    const offers = ['', 'v=0\r\nm=audio 9 UDP/TLS/RTP/SAVPF 0\r\n', 'm=video\na=rtpmap:96 VP8/90000'];
    for (const offer of [...offers, `${offers[2]}\na=fingerprint:\na=ice-ufrag:`]) {
      const answer = await guest.post(`${session.path}/whep`, offer);
      expect(answer.body).toMatchObject({ error: 'invalid_request', message: expect.stringContaining('SDP offer') });
    }
    const crowd = await Promise.all(Array.from({ length: MAX_VIEWERS }, () => watchVideo(server, session)));
    for (const route of ['/video', '/stream']) {
      expect(await guest.get(session.path + route)).toMatchObject({ status: 429, body: { error: 'too_many_viewers' } });
    }
    expect((await watch(`${session.streamUrl}&frames=0`)).status).toBe(200);
    const hirer = await watchVideo(server, session, session.token);
    for (const viewer of [hirer, ...crowd]) viewer.close();
    await expect.poll(watchersOf(session)).toBe(0);
    expect((await watch(session.streamUrl)).status).toBe(200);
  });

  test('a revoked token loses its video on both transports', async () => {
    const session = await hire();
    const { id, token } = await mint(session, 'watch');
    const [http] = await Promise.all([watchVideo(server, session, token), watchWhep(session, token)]);
    await expect.poll(watchersOf(session)).toBe(2);
    await session.delete(`/tokens/${id}`);
    await http.closed;
    expect(await watchersOf(session)()).toBe(0);
  });

  test('a takeover is seen by its holder alone, on every transport and in the recording', async () => {
    const session = await hire({ record: true });
    const { token } = await mint(session, 'control');
    const person = server.as(token);
    const [own, other] = await Promise.all([watchVideo(server, session, token), watchVideo(server, session)]);
    const [ownRtc, otherRtc] = await Promise.all([watchWhep(session, token), watchWhep(session)]);
    const stream = await watch(session.streamUrl);
    const storyOf = (viewer) => async () => changesIn(await viewer.colours());
    for (const { story } of [ownRtc, otherRtc]) await expect.poll(story).toEqual(['blue']);

    const { fence } = (await person.post(`${session.path}/control`)).body;
    const press = (keys) => person.post(`${session.path}/actions`, { type: 'press', keys, fence });
    await press('r');
    for (const story of [storyOf(own), ownRtc.story]) await expect.poll(story).toEqual(['blue', 'red']);
    await expect.poll(otherRtc.story).toEqual(['blue', 'notice']);
    const late = await watchVideo(server, session, session.token);
    expect(encoders()).toHaveLength(1);
    await press('g');
    await person.delete(`${session.path}/control?fence=${fence}`);

    for (const story of [storyOf(other), otherRtc.story]) await expect.poll(story).toEqual(['blue', 'notice', 'green']);
    await expect.poll(storyOf(late)).toEqual(['notice', 'green']);
    await session.stop();
    const pictures = changesIn(stream.frame.map(({ data }) => data.split(',')[1]));
    const streamed = await Promise.all(pictures.map((base64) => coloursOf(Buffer.from(base64, 'base64'))));
    expect(changesIn(streamed.flat())).toEqual(['blue', 'notice', 'green']);
    expect(changesIn(await coloursOf((await session.get('/recording')).body))).toEqual(['blue', 'notice', 'green']);
  });

  test.runIf(process.platform === 'linux')('a viewer that stops reading skips to the newest picture', async () => {
    const session = await hire();
    const stall = async (route) => {
      const [response] = await once(
        get(`${server.url}${session.path}${route}?token=${session.watchToken}`),
        'response',
      );
      return response.on('error', () => {});
    };
    const [slowVideo, slowStream] = [await stall('/video'), await stall('/stream')];
    const quick = await watchVideo(server, session);
    const bytesOf = ({ frames }) => frames.reduce((sum, { data }) => sum + data.length, 0);
    await paint(session, 'n');
    // Less than the kernel would buffer by itself.
    await expect.poll(() => bytesOf(quick), { timeout: 60_000 }).toBeGreaterThan(1_500_000);
    await paint(session, 'g');
    await expect.poll(quick.colour).toBe('green');

    const slow = collectVideo(slowVideo);
    await expect.poll(slow.colour).toBe('green');
    expect(bytesOf(slow)).toBeLessThan(700_000);
    await session.stop();
    let streamedBytes = 0;
    for await (const chunk of slowStream) streamedBytes += chunk.length;
    expect(streamedBytes).toBeLessThan(1_000_000);
  });
});
