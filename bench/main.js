// Measures the built server. With no part named, it compares starting, hiring and acting with other browser tools.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { findFfmpeg, findPrograms, probeJail } from '../dist/runtime/sandbox/programs.js';
import { measureCharacters } from './characters/main.js';
import { measureCold } from './cold.js';
import { measureDesktop } from './desktop.js';
import { measureHold } from './hold/main.js';
import { measureQueries } from './queries/main.js';
import { measureRooms } from './rooms.js';
import { measureScene } from './scene.js';
import { measureSequence } from './sequence.js';
import { measureSessions } from './sessions.js';
import { measureVideo } from './video/main.js';

const PARTS = {
  sessions: measureSessions,
  cold: measureCold,
  characters: measureCharacters,
  video: measureVideo,
  desktop: measureDesktop,
  rooms: measureRooms,
  scene: measureScene,
  hold: measureHold,
  sequence: measureSequence,
  queries: measureQueries,
};
const READ_PROC = ['cold', 'hold', 'sequence'];
const USUAL_PARTS = process.platform === 'linux' ? ['cold', 'sessions'] : ['sessions'];
const COUNTS = ['samples', 'sessions', 'minutes', 'minute-ms', 'nodes'];

function refuse(message) {
  console.error(message);
  process.exit(1);
}

const options = Object.fromEntries([...COUNTS, 'chromium', 'engine', 'app'].map((name) => [name, { type: 'string' }]));
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const names = positionals.length > 0 ? positionals : USUAL_PARTS;
const programs = findPrograms({ chromiumPath: values.chromium });
if (!names.every((name) => Object.hasOwn(PARTS, name))) refuse(`The parts are: ${Object.keys(PARTS).join(', ')}.`);
for (const name of COUNTS) {
  if (name in values && !/^[1-9]\d*$/.test(values[name])) refuse(`--${name} must be a whole number, at least 1.`);
}
if (![undefined, 'pglite', 'postgres'].includes(values.engine)) refuse('--engine must be pglite or postgres.');
if (!programs.chromium) refuse('No Chromium was found: run `agent-computer doctor --fix`.');
if (names.includes('video') && !findFfmpeg()) refuse('No ffmpeg was found: run `agent-computer doctor --fix`.');
if (names.includes('video') && spawnSync('tesseract', ['-v']).error)
  refuse('`video` reads text with Tesseract: install it.');
if (process.platform !== 'linux' && names.some((name) => READ_PROC.includes(name))) {
  refuse(`${READ_PROC.join(', ')} read /proc, so they need Linux.`);
}

const [samples = 7, sessions, minutes, minuteMs, nodes] = COUNTS.map((name) => values[name] && Number(values[name]));
const settings = {
  samples,
  sessions,
  minutes,
  minuteMs,
  nodes,
  engine: values.engine,
  app: values.app,
  chromium: programs.chromium,
};
const load = loadavg()[0];
for (const name of names) {
  const folder = mkdtempSync(join(tmpdir(), 'ac-bench-'));
  const closers = [];
  const problems = [];
  const startedAt = Date.now();
  const say = (progress) => console.error(`${name}, ${Math.round((Date.now() - startedAt) / 1000)} s: ${progress}`);
  try {
    const atEnd = (close) => closers.push(close);
    const fail = (problem) => problems.push(problem);
    say('starting');
    console.log(`${await PARTS[name]({ ...settings, folder, atEnd, say, fail })}\n`);
  } finally {
    for (const close of closers.reverse()) await Promise.resolve(close()).catch(() => {});
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    for (const problem of problems) say(`FAILED: ${problem}`);
    if (problems.length > 0) process.exitCode = 1;
  }
  say('done');
}
console.log(`${basename(programs.chromium)}, ${(await probeJail(programs)) ? 'process' : 'jail'} isolation.`);
console.log(
  `Node ${process.versions.node}, ${cpus().length} x ${cpus()[0]?.model}. Load at the start: ${load.toFixed(1)}.`,
);
