import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { DRAWN_FRAME_BYTES } from './pages.js';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const PROBE = ['--expose-gc', '--import', new URL('./probe.js', import.meta.url).href];

/** For a benchmark that is one hirer doing the work of many. */
export const NO_RATE_LIMITS = ['--hires-per-minute', '1000000', '--requests-per-minute', '100000000'];

/** The built server, as a user starts it, and its sessions through the public API. */
export async function startProduct({ dataDir, price, endpoint, chromium, more = [], places = 4, env, isProbed }) {
  const flags = ['--json', '--port', '0', '--data-dir', dataDir, '--price', price, '--allow-private', endpoint];
  flags.push('--max-sessions', String(places), '--sessions-per-hirer', String(places), '--chromium', chromium);
  const child = spawn(process.execPath, [...(isProbed ? PROBE : []), CLI, 'serve', ...flags, ...more], {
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
  const { url, apiKey, chain } = JSON.parse(line);
  const agent = new Agent({ keepAlive: true });

  async function send(method, path, body, key = apiKey) {
    const headers = { ...(key && { authorization: `Bearer ${key}` }), 'content-type': 'application/json' };
    const sent = request(url + path, { method, headers, agent, timeout: 120_000 });
    sent.on('timeout', () => sent.destroy(new Error(`${method} ${path} was not answered.`)));
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${(await json(response)).message}`);
    return response;
  }
  const call = async (method, path, body) => json(await send(method, `/api/sessions${path}`, body));

  async function hire(startUrl, request = {}) {
    const { id, token } = await call('POST', '', { startUrl, maxDurationS: 3600, idleTimeoutS: 900, ...request });
    const act = async (action) => (await call('POST', `/${id}/actions`, action)).observation.text;
    const observation = () => call('GET', `/${id}/observation`);
    return {
      url: `${url}/api/sessions/${id}`,
      id,
      token,
      act,
      open: (pageUrl) => act({ type: 'navigate', url: pageUrl }),
      async firstFrame(leastBytes = DRAWN_FRAME_BYTES) {
        const stream = await send('GET', `/api/sessions/${id}/stream`);
        for await (const text of createInterface(stream)) {
          if (!text.includes('data:image/') || text.length * 0.75 < leastBytes) continue;
          stream.on('error', () => {}).destroy();
          return;
        }
        throw new Error('The stream ended with no frame of the page.');
      },
      observe: async () => (await observation()).text,
      refOf: async (name) => (await observation()).elements.find((element) => element.name === name).ref,
      clickAndObserve: (ref) => act({ type: 'click', ref }),
      close: async () => (await call('POST', `/${id}/stop`)).receipt,
    };
  }

  return {
    url,
    apiKey,
    pid: child.pid,
    chain,
    hire,
    /** With the owner's key, unless another or `null` is given. */
    get: async (path, key) => json(await send('GET', path, undefined, key)),
    /** One of the questions in probe.js. */
    async ask(question) {
      child.send(question);
      const [answer] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
      if (!answer) throw new Error(`The server has ended: ${log}`);
      return answer;
    },
    async close() {
      agent.destroy();
      child.kill('SIGTERM');
      await exited;
    },
  };
}
