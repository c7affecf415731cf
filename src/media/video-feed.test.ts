import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { descendantsOf } from '../../test/support/descendants.ts';
import { changesIn, coloursOf, fileOf, noFfmpeg } from '../../test/support/video.ts';
import { silentLogger } from '../base/logger.ts';
import { findFfmpeg } from '../runtime/sandbox/programs.ts';
import { FrameFeed } from './frame-feed.ts';
import { VideoFeed } from './video-feed.ts';

const SIZE = { width: 320, height: 240 };

function picture(colour, format = 'jpeg') {
  const args = `-v error -f lavfi -i color=${colour}:s=320x240 -frames:v 1 -c:v ${format === 'png' ? 'png' : 'mjpeg'}`;
  return { mediaType: `image/${format}`, bytes: execFileSync('ffmpeg', `${args} -f image2pipe -`.split(' ')), ...SIZE };
}

/** A computer whose screen, holder and handover the test moves by hand. */
function stage(first) {
  const state = { holder: null, onFrame: undefined, onEvent: undefined, finishHandover: undefined, screen: first };
  const show = (next) => {
    state.screen = next;
    state.onFrame?.({ ...next, ts: Date.now() });
  };
  const screenshot = () => new Promise((resolve) => (state.finishHandover = () => resolve(state.screen)));
  const frames = new FrameFeed();
  const computer = {
    control: { state: () => state, caller: () => ({ screenshot }) },
    onEvent: (listener) => (state.onEvent = listener),
    onFrame(listener) {
      state.onFrame = listener;
      show(state.screen);
      return () => (state.onFrame = undefined);
    },
  };
  frames.attach(computer, SIZE);
  const video = new VideoFeed(frames, { command: { words: [findFfmpeg()] }, fps: 30, kbps: 500 }, silentLogger);
  onTestFinished(() => video.close());

  function watch(id, kind = 'live') {
    const { signal } = new AbortController();
    const viewer = video.join(id, kind, signal);
    const packets = [];
    async function read() {
      for (let packet = await viewer.next(signal); packet; packet = await viewer.next(signal)) packets.push(packet);
    }
    const story = async () => (packets.length > 0 ? changesIn(await coloursOf(fileOf(packets, SIZE))) : []);
    return { packets, story, closed: read() };
  }
  function hold(id) {
    state.holder = id && { kind: 'person', id };
    state.onEvent({ kind: 'control' });
  }
  return { state, video, show, hold, watch };
}

describe.skipIf(noFfmpeg)('a video feed', () => {
  test.each(['jpeg', 'png'])('keeps %s frames from both edges of a takeover from everyone else', async (format) => {
    const [blue, red, green] = ['blue', 'red', 'lime'].map((colour) => picture(colour, format));
    const { state, show, hold, watch } = stage(blue);
    const [holder, other] = [watch('ada'), watch(undefined)];
    await expect.poll(() => other.packets.length).toBeGreaterThan(0);
    // This one is in the encoder as the takeover begins.
    show(blue);
    hold('ada');
    show(red);
    await expect.poll(holder.story).toEqual(['blue', 'red']);
    await expect.poll(other.story).toEqual(['blue', 'notice']);

    // The gate is open, but the screen is not yet masked.
    show(red);
    hold(null);
    show(red);
    const late = watch('bo');
    await expect.poll(() => late.packets.length).toBeGreaterThan(0);
    show(green);
    state.finishHandover();
    await expect.poll(other.story).toEqual(['blue', 'notice', 'green']);
    await expect.poll(late.story).toEqual(['notice', 'green']);
    await expect.poll(holder.story).toEqual(['blue', 'red', 'green']);
  });

  test('closes the encoder of a still recording, and records the old picture up to the next change', async () => {
    const [blue, red, green] = ['blue', 'red', 'lime'].map((colour) => picture(colour));
    const { show, hold, watch } = stage(blue);
    const recorder = watch(undefined, 'recorder');
    const countEncoders = () => descendantsOf(process.pid).filter(({ name }) => name.includes('ffmpeg')).length;
    onTestFinished(() => vi.restoreAllMocks());
    const { now } = Date;
    let skippedMs = 0;
    vi.spyOn(Date, 'now').mockImplementation(() => now() + skippedMs);
    async function standStill() {
      expect(countEncoders()).toBe(1);
      skippedMs += 60_000;
      await expect.poll(countEncoders).toBe(0);
      return recorder.packets.length;
    }

    await expect.poll(recorder.story).toEqual(['blue']);
    const beforeChange = await standStill();
    show(red);
    await expect.poll(recorder.story).toEqual(['blue', 'red']);
    const [still, old, changed] = recorder.packets.slice(beforeChange - 1);
    expect([old.ts - still.ts > 60_000, changed.ts - old.ts]).toEqual([true, 1]);

    await standStill();
    hold('ada');
    show(green);
    const holder = watch('ada');
    await expect.poll(holder.story).toEqual(['green']);
    await expect.poll(recorder.story).toEqual(['blue', 'red', 'notice']);
  });

  test('sends the last picture of a burst as it closes', async () => {
    const [blue, red, green] = ['blue', 'red', 'lime'].map((colour) => picture(colour));
    const { video, show, watch } = stage(blue);
    const viewer = watch();
    await expect.poll(() => viewer.packets.length).toBeGreaterThan(0);
    for (const next of [red, blue, red, green]) show(next);
    await video.close();
    await viewer.closed;
    expect((await viewer.story()).at(-1)).toBe('green');
  });

  test('goes on after a picture that cannot be decoded', async () => {
    const green = picture('lime');
    const { show, watch } = stage(picture('blue'));
    const viewer = watch();
    await expect.poll(() => viewer.packets.length).toBeGreaterThan(6);
    show({ ...green, bytes: Buffer.from('not a picture') });
    show(green);
    await expect.poll(viewer.story).toEqual(['blue', 'green']);
  });
});
