import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findPrograms } from '../src/runtime/sandbox/programs.ts';
import { AgentComputer, verifyRecording } from '../src/sdk/index.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve, watch } from './support/server.ts';
import { changesIn, coloursOf, noFfmpeg, paint, probe, startColourSite, watchVideo } from './support/video.ts';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

describe.skipIf(noBrowser || noFfmpeg)('recordings', () => {
  let site;
  let server;

  const start = (flags, options) =>
    serve(['--price', '0', '--warm', '0', '--allow-private', site.endpoint, ...flags], options);
  const hire = (request) => server.hire({ startUrl: site.url, viewport: { width: 640, height: 360 }, ...request });
  const encoders = () => descendantsOf(server.pid).filter(({ name }) => name === 'ffmpeg');
  const pathOf = (session, extension) => join(server.dataDir, 'recordings', `${session.id}.${extension}`);
  const recorded = (session, colour) =>
    expect.poll(async () => (await coloursOf(readFileSync(pathOf(session, 'ivf')))).at(-1)).toBe(colour);

  async function restart(flags, signal) {
    await server.stop(signal);
    server = await start(flags, { dataDir: server.dataDir });
  }

  beforeAll(async () => {
    site = await startColourSite();
    server = await start(['--max-recording-mb', '1', '--video-kbps', '8000']);
  });
  afterAll(() => site.close());

  test('a session is recorded to a seekable WebM that its receipt names, through the death of its encoder', async () => {
    const session = await hire();
    expect(await session.get('/recording')).toMatchObject({ status: 409, body: { error: 'session_not_ended' } });
    await recorded(session, 'blue');
    expect(await session.info()).toMatchObject({ recording: null, watchers: 0 });
    process.kill(encoders()[0].pid, 'SIGKILL');
    for (let count = 0; count < 50; count++) await paint(session, 'b');
    const paintedAt = Date.now();
    await paint(session, 'g');
    await recorded(session, 'green');
    const { receipt, jws, recording, endedAt } = await session.stop();
    expect(encoders()).toEqual([]);

    const { body, headers } = await server.as().get(`${session.path}/recording?token=${session.watchToken}`);
    expect(headers.get('content-type')).toBe('video/webm');
    expect(receipt.recording).toEqual({ url: `${server.url}${session.path}/recording`, sha256: sha256(body) });
    expect(recording.url).toBe(receipt.recording.url);
    expect((await server.as().get(`${session.path}/recording`)).status).toBe(404);
    const colours = await coloursOf(body);
    expect(changesIn(colours)).toEqual(['blue', 'green']);
    const { streams, packets, format } = probe(pathOf(session, 'webm'));
    expect(streams).toMatchObject([{ codec_name: 'vp8', width: 640, height: 360 }]);
    expect(packets.at(-2).flags, 'the last picture has a key frame').toMatch(/^K/);
    expect(Date.parse(recording.startedAt) + packets[colours.indexOf('green')].pts).toBeGreaterThanOrEqual(paintedAt);
    expect(Date.parse(recording.startedAt) + format.duration * 1000).toBeLessThanOrEqual(Date.parse(endedAt) + 100);
    const [cues, cluster] = ['1c53bb6b', '1f43b675'].map((id) => body.lastIndexOf(id, undefined, 'hex'));
    expect(cues, 'the index comes before the frames').toSatisfy((at) => at > 0 && at < cluster);
    expect(existsSync(pathOf(session, 'ivf'))).toBe(false);

    const size = body.length;
    const ranges = { '10-19': [10, 19], '100-': [100, size - 1], '-5': [size - 5, size - 1] };
    for (const [range, [from, to]] of Object.entries({ ...ranges, '7-99999999': [7, size - 1] })) {
      const part = await session.get('/recording', { range: `bytes=${range}` });
      expect([part.status, part.headers.get('content-range')]).toEqual([206, `bytes ${from}-${to}/${size}`]);
      expect(part.body.equals(body.subarray(from, to + 1))).toBe(true);
    }
    for (const range of [`${size}-`, '-0']) {
      const refusal = await session.get('/recording', { range: `bytes=${range}` });
      expect([refusal.status, refusal.headers.get('content-range')]).toEqual([416, `bytes */${size}`]);
    }
    expect((await session.get('/recording', { range: 'bytes=9-1' })).status).toBe(200);
    const head = await fetch(`${recording.url}?token=${session.watchToken}`, { method: 'HEAD' });
    expect([head.status, head.headers.get('content-length')]).toEqual([200, String(size)]);

    const handle = new AgentComputer({ url: server.url, apiKey: server.apiKey }).getSession(session.id);
    await verifyRecording(receipt, await handle.recording());
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'receipt.json'), JSON.stringify({ receipt, jws }));
    writeFileSync(join(cwd, 'jwks.json'), JSON.stringify((await server.api.get('/.well-known/jwks.json')).body));
    writeFileSync(join(cwd, 'cut.webm'), body.subarray(0, -1));
    const verify = (file) => runCli(['verify', 'receipt.json', '--jwks', 'jwks.json', '--recording', file], { cwd });
    const [whole, cut] = await Promise.all([verify(pathOf(session, 'webm')), verify('cut.webm')]);
    expect(whole).toMatchObject({ code: 0, stdout: expect.stringContaining('Recording: ') });
    expect(cut).toMatchObject({ code: 1, stderr: expect.stringContaining('not the recording') });
  });

  test('a hirer can decline it', async () => {
    const session = await hire({ record: false });
    const { receipt, recording } = await session.stop();
    expect([receipt.recording, recording]).toEqual([undefined, null]);
    const { status, body } = await session.get('/recording');
    expect([status, body.message]).toEqual([404, expect.stringContaining('"record": false')]);
  });

  test('it stops at its size limit and says so, and the session goes on', async () => {
    const session = await hire();
    await paint(session, 'n');
    await expect.poll(async () => JSON.stringify(await session.events())).toContain('size limit');
    await expect.poll(encoders).toEqual([]);
    expect(await session.stop()).toMatchObject({ endReason: 'stopped' });
    const { body } = await session.get('/recording');
    expect(body.length).toSatisfy((length) => length > 2 ** 19 && length < 2 ** 20 + 4096);
  });

  test('it survives SIGKILL, which no ffmpeg does, and an ffmpeg that cannot make the video', async () => {
    const session = await hire();
    await recorded(session, 'blue');
    await paint(session, 'r');
    await recorded(session, 'red');
    const running = encoders();
    expect(running).toHaveLength(1);
    await server.stop('SIGKILL');
    await expect.poll(() => stillRunning(running)).toEqual([]);
    // The start of a frame that was being written.
    appendFileSync(pathOf(session, 'ivf'), Buffer.from('ff00000001020304000000009d012a', 'hex'));

    const broken = join(scratchFolder(), 'ffmpeg');
    writeFileSync(broken, '#!/bin/sh\necho "Unknown encoder" >&2\nexit 1\n', { mode: 0o755 });
    await restart(['--ffmpeg', broken]);
    const waiting = await server.api.get(`${session.path}/recording`);
    expect(waiting.body).toMatchObject({ error: 'no_recording', message: expect.stringContaining('frames are kept') });
    await expect(watchVideo(server, await hire())).rejects.toThrow(/no_video.*keeps failing/);
    expect(server.logs()).toContain('Unknown encoder');

    await restart([]);
    await expect.poll(async () => (await server.api.get(session.path)).body.recording).not.toBeNull();
    expect(changesIn(await coloursOf((await server.api.get(`${session.path}/recording`)).body))).toEqual([
      'blue',
      'red',
    ]);
    await expect.poll(() => existsSync(pathOf(session, 'ivf'))).toBe(false);
  });

  test('the receipt of a session that a crash ended names its recording', async () => {
    const session = await hire();
    await recorded(session, 'blue');
    await restart([], 'SIGKILL');
    const { receipt } = (await server.api.get(`${session.path}/receipt`)).body;
    const { body } = await server.api.get(`${session.path}/recording`);
    expect(receipt).toMatchObject({ endReason: 'node_lost', recording: { sha256: sha256(body) } });
  });

  test('it expires at the time that was set when its session ended', async () => {
    await restart(['--recording-hours', '1']);
    const session = await hire();
    await recorded(session, 'blue');
    await session.stop();
    await server.stop();
    const twoHoursOn = 'data:text/javascript,const{now}=Date;Date.now=()=>now()+72e5';
    server = await start([], { dataDir: server.dataDir, env: { NODE_OPTIONS: `--import=${twoHoursOn}` } });
    const expired = await server.api.get(`${session.path}/recording`);
    expect(expired).toMatchObject({ status: 410, body: { error: 'recording_expired' } });
    expect((await server.api.get(session.path)).body.recording).toBeNull();
    await expect.poll(() => existsSync(pathOf(session, 'webm'))).toBe(false);
  });

  test('with no ffmpeg the stream still has frames, and doctor says what is missing', async () => {
    const PATH = scratchFolder();
    const { chromium, bubblewrap, socat } = findPrograms();
    for (const [name, path] of Object.entries({ bwrap: bubblewrap, socat }))
      if (path) symlinkSync(path, join(PATH, name));
    await server.stop();
    server = await start(['--chromium', chromium], { env: { PATH } });
    expect((await server.api.get('/api/server')).body.video).toBe(false);
    const session = await hire();
    for (const answer of [await session.get('/video'), await session.post('/whep', 'v=0')]) {
      expect(answer).toMatchObject({ status: 503, body: { error: 'no_video' } });
    }
    const stream = await watch(session.streamUrl);
    await expect.poll(() => stream.frame.length).toBeGreaterThan(0);
    expect((await session.stop()).receipt).not.toHaveProperty('recording');
    expect((await session.get('/recording')).body.error).toBe('no_recording');

    const doctor = await runCli(['doctor', '--chromium', chromium], { env: { PATH } });
    expect(doctor.stdout).toMatch(/limited +video +ffmpeg is not installed/);
    expect(doctor.stderr).toContain('ffmpeg');
    expect((await runCli(['doctor'])).stdout).toMatch(/ok +video/);
  });
});
