import { execFile, execFileSync } from 'node:child_process';
import { IvfReader } from '../../src/base/ivf-reader.ts';
import { ivfFrame, ivfHeader } from '../../src/media/ivf.ts';
import { findFfmpeg } from '../../src/runtime/sandbox/programs.ts';
import { listen } from './loopback.ts';
import { skipWithout } from './programs.ts';

export const noFfmpeg = skipWithout('ffmpeg', findFfmpeg());

const COLOURS = { red: [255, 0, 0], green: [0, 255, 0], blue: [0, 0, 255], notice: [28, 34, 48] };

/** The colour of a pixel, by name. */
export function nameOf(pixel) {
  const isNear = (colour) => colour.every((value, channel) => Math.abs(value - pixel[channel]) < 24);
  return Object.keys(COLOURS).find((name) => isNear(COLOURS[name])) ?? 'other';
}

/** Decodes a video or a picture, and names the colour near the corner of each frame. Any damage is an error. */
export function coloursOf(bytes) {
  const filter = 'format=rgb24,crop=8:8:8:8,scale=1:1';
  const args = `-v error -xerror -i - -vf ${filter} -fps_mode passthrough -enc_time_base 1:1000 -f rawvideo -`;
  return new Promise((resolve, reject) => {
    const child = execFile('ffmpeg', args.split(' '), { encoding: 'buffer' }, (error, pixels, complaint) => {
      if (error || complaint.length > 0) return reject(error ?? new Error(complaint.toString()));
      resolve(Array.from({ length: pixels.length / 3 }, (_, n) => nameOf(pixels.subarray(n * 3))));
    });
    child.stdin.on('error', () => {}).end(bytes);
  });
}

export const changesIn = (list) => list.filter((item, index) => item !== list[index - 1]);

export const fileOf = (frames, size) => Buffer.concat([ivfHeader('VP80', size), ...frames.map(ivfFrame)]);

export function probe(path) {
  const args = ['-v', 'error', '-show_format', '-show_streams', '-show_packets', '-of', 'json', path];
  return JSON.parse(execFileSync('ffprobe', args, { encoding: 'utf8' }));
}

/** Collects an IVF stream as it arrives. */
export function collectVideo(chunks) {
  const reader = new IvfReader();
  const frames = [];
  async function read() {
    for await (const chunk of chunks) frames.push(...reader.read(chunk));
  }
  const colours = async () => (frames.length > 0 ? coloursOf(fileOf(frames, reader.size)) : []);
  return {
    frames,
    size: () => reader.size,
    colours,
    colour: async () => (await colours()).at(-1),
    closed: read().catch(() => {}),
  };
}

export async function watchVideo(server, session, token = session.watchToken) {
  const closing = new AbortController();
  const options = { headers: { authorization: `Bearer ${token}` }, signal: closing.signal };
  const response = await fetch(`${server.url}${session.path}/video`, options);
  if (!response.ok) throw new Error(await response.text());
  return { ...collectVideo(response.body), close: () => closing.abort() };
}

const PAGE = `<!doctype html><title>Colours</title><body style="margin: 0; background: #00f">
  <canvas id="noise" width="160" height="90" style="display: none; width: 100vw; height: 100vh"></canvas><script>
  const context = noise.getContext('2d');
  const image = context.createImageData(160, 90);
  let timer;
  onkeydown = ({ key }) => {
    clearInterval(timer);
    document.body.style.background = { r: '#f00', g: '#0f0', b: '#00f' }[key];
    noise.style.display = key === 'n' ? 'block' : 'none';
    if (key !== 'n') return;
    timer = setInterval(() => {
      crypto.getRandomValues(image.data);
      context.putImageData(image, 0, 0);
    }, 60);
  };
</script>`;

/** A blue page. The keys r, g and b paint it, and n fills it with moving noise. */
export function startColourSite() {
  return listen((_request, response) => response.setHeader('content-type', 'text/html').end(PAGE));
}

export async function paint(session, keys) {
  const { status, body } = await session.act({ type: 'press', keys });
  if (status !== 200) throw new Error(body.message);
}
