import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { AgentComputer } from '../dist/sdk/index.js';
import { DRAWN_FRAME_BYTES } from './pages.js';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const PROBE = ['--expose-gc', '--import', new URL('./probe.js', import.meta.url).href];

/** For a benchmark that is one hirer doing the work of many. */
export const NO_RATE_LIMITS = ['--hires-per-minute', '1000000', '--requests-per-minute', '100000000'];

/** A server's sessions, through the SDK. */
function clientOf(url, apiKey) {
  const client = new AgentComputer({ url, apiKey });

  async function hire(startUrl, request = {}) {
    const session = await client.startSession({ startUrl, maxDurationS: 3600, idleTimeoutS: 900, ...request });
    const act = async (action) => (await session.do(action)).observation.text;
    return {
      url: `${url}/api/sessions/${session.id}`,
      id: session.id,
      token: session.token,
      act,
      open: (pageUrl) => act({ type: 'navigate', url: pageUrl }),
      async firstFrame(leastBytes = DRAWN_FRAME_BYTES) {
        for await (const { event, data } of session.stream()) {
          if (event === 'frame' && data.data.length * 0.75 >= leastBytes) return;
        }
        throw new Error('The stream ended with no frame of the page.');
      },
      observe: async () => (await session.observe()).text,
      refOf: async (name) => (await session.observe()).elements.find((element) => element.name === name).ref,
      clickAndObserve: (ref) => act({ type: 'click', ref }),
      close: () => session.stop(),
    };
  }

  /** With the owner's key, unless another or `null` is given. */
  async function get(path, key = apiKey) {
    const response = await fetch(url + path, { headers: key ? { authorization: `Bearer ${key}` } : {} });
    const answer = await response.json();
    if (!response.ok) throw new Error(`GET ${path}: ${answer.message}`);
    return answer;
  }

  return { hire, get };
}

/** The built server, or one node of several, as a user starts it. */
export async function startProduct(options) {
  const {
    command = 'serve',
    dataDir,
    price,
    endpoint,
    chromium,
    more = [],
    places = 4,
    port = 0,
    env,
    isProbed,
  } = options;
  const flags = [
    '--json',
    '--port',
    String(port),
    '--data-dir',
    dataDir,
    '--price',
    price,
    '--allow-private',
    endpoint,
  ];
  flags.push('--max-sessions', String(places), '--sessions-per-hirer', String(places), '--chromium', chromium);
  const child = spawn(process.execPath, [...(isProbed ? PROBE : []), CLI, command, ...flags, ...more], {
    cwd: dataDir,
    env: { PATH: process.env.PATH, HOME: dataDir, ...env },
    stdio: ['ignore', 'pipe', 'pipe', ...(isProbed ? ['ipc'] : [])],
  });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log = (log + chunk).slice(-2000);
  });
  const exited = once(child, 'exit');
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => [])]);
  if (!line) throw new Error(`The server did not start: ${log}`);
  const { url: announcedUrl, apiKey, chain } = JSON.parse(line);
  // An API node announces the public address, which all of them share.
  const url = port ? `http://127.0.0.1:${port}` : announcedUrl;

  return {
    url,
    apiKey,
    pid: child.pid,
    chain,
    ...clientOf(url, apiKey),
    /** One of the questions in probe.js. */
    async ask(question) {
      child.send(question);
      const [answer] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
      if (!answer) throw new Error(`The server has ended: ${log}`);
      return answer;
    },
    async close() {
      child.kill('SIGTERM');
      await exited;
    },
  };
}
