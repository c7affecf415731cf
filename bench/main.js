// Measures the built server beside agent-browser, on the same Chromium and the same pages.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { findFfmpeg, findPrograms, probeJail } from '../dist/runtime/programs.js';
import { measureDesktop } from './desktop.js';
import { measureRooms } from './rooms.js';
import { measureSessions } from './sessions.js';
import { measureVideo } from './video/main.js';

const PARTS = { sessions: measureSessions, video: measureVideo, desktop: measureDesktop, rooms: measureRooms };

function refuse(message) {
  console.error(message);
  process.exit(1);
}

const options = { samples: { type: 'string', default: '7' }, chromium: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const names = positionals.length > 0 ? positionals : Object.keys(PARTS);
const samples = Number(values.samples);
const programs = findPrograms({ chromiumPath: values.chromium });
if (!names.every((name) => Object.hasOwn(PARTS, name))) refuse(`The parts are: ${Object.keys(PARTS).join(', ')}.`);
if (!(samples >= 1)) refuse('--samples must be at least 1.');
if (!programs.chromium) refuse('No Chromium was found: run `agent-computer doctor --fix`.');
if (names.includes('video') && !findFfmpeg()) refuse('No ffmpeg was found: run `agent-computer doctor --fix`.');

const load = loadavg()[0];
for (const name of names) {
  const folder = mkdtempSync(join(tmpdir(), 'ac-bench-'));
  const closers = [];
  try {
    const atEnd = (close) => closers.push(close);
    console.log(`${await PARTS[name]({ folder, atEnd, samples, chromium: programs.chromium })}\n`);
  } finally {
    for (const close of closers.reverse()) await Promise.resolve(close()).catch(() => {});
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
console.log(`${basename(programs.chromium)}, ${(await probeJail(programs)) ? 'process' : 'jail'} isolation.`);
console.log(
  `Node ${process.versions.node}, ${cpus().length} x ${cpus()[0]?.model}. Load at the start: ${load.toFixed(1)}.`,
);
