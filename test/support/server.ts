import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { afterAll, expect } from 'vitest';
import { findPrograms } from '../../src/runtime/sandbox/programs.ts';
import { copyEmptyPglite, copyMigratedPglite } from './databases.ts';
import { LATE_OPTIMISING } from './node-flags.js';
import { skipWithout } from './programs.ts';
import { scratchFolder } from './scratch.ts';

// These run the built command, as a user does: `npm test` builds first.
export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export const noBrowser = skipWithout('Chromium', findPrograms().chromium);

const children = new Set();

afterAll(() => Promise.all([...children].map((child) => stopChild(child, 'SIGINT'))));

async function stopChild(child, signal) {
  if (!children.has(child)) return child.exitCode;
  child.kill(signal);
  return (await once(child, 'exit'))[0];
}

/** Starts the command with none of this machine's keys, settings or `.env`. */
export function spawnCli(args, { env = {}, cwd = scratchFolder(), cli = CLI, input = undefined } = {}) {
  const child = spawn(process.execPath, [...LATE_OPTIMISING, cli, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...env },
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  child.stdin?.end(input);
  children.add(child);
  child.on('exit', () => children.delete(child));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const finished = once(child, 'close').then(([code]) => ({ code, ...output }));
  return { child, output, finished };
}

/** Runs the command to its end: `{code, stdout, stderr}`. */
export function runCli(args, options) {
  return spawnCli(args, options).finished;
}

/** A data folder with a PGlite cluster that has no rows, which saves each server the seconds of making one. */
export async function newDataDir({ migrated = false } = {}) {
  const dataDir = scratchFolder();
  await (migrated ? copyMigratedPglite : copyEmptyPglite)(join(dataDir, 'db'));
  return dataDir;
}

/** Calls the API with one credential: `{status, headers, body}`. */
export function client(url, secret, send = fetch) {
  async function call(method, path, body, headers = {}) {
    const response = await send(url + path, {
      method,
      headers: { ...(secret && { authorization: `Bearer ${secret}` }), 'content-type': 'application/json', ...headers },
      body: body === undefined || typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const isJson = response.headers.get('content-type')?.includes('json');
    const answer = isJson ? await response.json() : Buffer.from(await response.arrayBuffer());
    return { status: response.status, headers: response.headers, body: answer };
  }
  return {
    get: (path, headers) => call('GET', path, undefined, headers),
    post: (path, body, headers) => call('POST', path, body, headers),
    put: (path, body, headers) => call('PUT', path, body, headers),
    patch: (path, body, headers) => call('PATCH', path, body, headers),
    delete: (path, headers) => call('DELETE', path, undefined, headers),
  };
}

/** Starts a command that prints one line of JSON when it is ready, and stops it when the test file ends. */
export async function startCommand(args, options = {}) {
  expect(existsSync(options.cli ?? CLI), 'build first: npm run build').toBe(true);
  const { child, output, finished } = spawnCli(args, options);
  const line = await Promise.race([
    once(createInterface({ input: child.stdout }), 'line').then(([text]) => text),
    finished.then(() => undefined),
  ]);
  if (line === undefined) throw new Error(`The server did not start: ${output.stderr}`);
  return {
    ...JSON.parse(line),
    pid: child.pid,
    logs: () => output.stderr,
    /** Resolves with the exit code. */
    stop: (signal = 'SIGINT') => stopChild(child, signal),
  };
}

/**
 * Starts `agent-computer serve` on a free port. Pass an earlier server's `dataDir` to restart it, and
 * `env.DATABASE_URL` for Postgres. With `isBehindProxy`, `url` is its own address and not its `--public-url`.
 */
export async function serve(args = [], { dataDir, isBehindProxy, ...options } = {}) {
  // Another copy of the command has to show that its own migrations work.
  dataDir ??= options.env?.DATABASE_URL ? scratchFolder() : await newDataDir({ migrated: !options.cli });
  const ready = await startCommand(['serve', '--json', '--port', '0', '--data-dir', dataDir, ...args], options);
  const { url } = isBehindProxy ? JSON.parse(readFileSync(join(dataDir, 'running.json'), 'utf8')) : ready;
  const api = client(url, ready.apiKey);
  return {
    ...ready,
    url,
    dataDir,
    api,
    /** A client with another credential, or none. */
    as: (secret, send) => client(url, secret, send),
    /** A client for whoever that link signs in. */
    async signIn(link) {
      const { headers } = await fetch(link, { redirect: 'manual' });
      return client(url, /=([^;]+)/.exec(headers.get('set-cookie'))[1]);
    },
    hire: async (request = {}) => sessionOf(url, await api.post('/api/sessions', request)),
  };
}

/** A hired session, with its routes at hand: `session.get('/events')`. */
export function sessionOf(url, { status, body }) {
  expect([201, 202], JSON.stringify(body)).toContain(status);
  const path = `/api/sessions/${body.id}`;
  const own = client(url + path, body.token);
  const info = async () => (await own.get('')).body;
  return {
    ...body,
    ...own,
    path,
    info,
    act: (action) => own.post('/actions', action),
    events: async () => (await own.get('/events')).body.events,
    stop: async () => (await own.post('/stop')).body,
    /** Waits for the end, and returns the session. */
    async ended() {
      await expect.poll(async () => (await info()).endedAt, { timeout: 80_000, interval: 50 }).not.toBeNull();
      return info();
    },
  };
}

/** Reads a stream into arrays that grow as it arrives. */
export async function watch(streamUrl, headers = {}) {
  const closing = new AbortController();
  const response = await fetch(streamUrl, { headers, signal: closing.signal });
  const seen = { status: response.status, open: [], frame: [], event: [], checkpoint: [], ping: [], ids: [] };
  async function read() {
    let text = '';
    for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      const messages = (text + chunk).split('\n\n');
      text = messages.pop();
      for (const message of messages) {
        const field = (name) => new RegExp(`^${name}: (.*)$`, 'm').exec(message)?.[1];
        seen[field('event')].push(JSON.parse(field('data')));
        if (field('id')) seen.ids.push(Number(field('id')));
      }
    }
  }
  return Object.assign(seen, { closed: read().catch(() => {}), close: () => closing.abort() });
}
