import { execFileSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const PACKAGE = 'miniwob==1.1.0';

const CACHE = fileURLToPath(new URL('../../.cache/miniwob', import.meta.url));
const TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** The folder of MiniWoB++ pages, fetched from PyPI the first time. None of the package's Python is run. */
export function installPages() {
  const folder = join(CACHE, 'miniwob', 'html');
  if (existsSync(folder)) return folder;
  const args = ['-m', 'pip', 'install', '--quiet', '--no-deps', '--only-binary=:all:', '--target', CACHE, PACKAGE];
  try {
    execFileSync('python3', args, { stdio: ['ignore', 'ignore', 'inherit'] });
  } catch {
    throw new Error(`The pages could not be fetched. Install Python 3 with pip, or run: python3 ${args.join(' ')}`);
  }
  return folder;
}

export function taskNames(folder) {
  const files = readdirSync(join(folder, 'miniwob')).filter((file) => file.endsWith('.html'));
  return files.map((file) => file.replace(/\.html$/, '')).sort();
}

/** Runs in each task's page: starts one seeded episode, and reports its instruction and the page's own reward. */
function harness() {
  const query = new URLSearchParams(location.search);
  const tell = (news) => fetch(`/episodes/${query.get('episode')}`, { method: 'POST', body: JSON.stringify(news) });
  const { endEpisode } = core;
  core.endEpisode = (...args) => {
    endEpisode(...args);
    if (WOB_DONE_GLOBAL) tell({ reward: WOB_RAW_REWARD_GLOBAL });
  };
  core.EPISODE_MAX_TIME = 3_600_000;
  Math.seedrandom(Number(query.get('seed')));
  core.startEpisodeReal();
  const utterance = core.getUtterance();
  tell({ instruction: utterance.utterance ?? utterance });
}

// The score panel would tell the model how it did.
const INJECTED = `<style>#reward-display, #click-canvas { display: none !important }</style>
<script>addEventListener('load', () => setTimeout(${harness}))</script>`;

/** Serves the pages on loopback. */
export async function servePages(folder) {
  const reports = new EventEmitter();
  let episodes = 0;

  async function answer(request, response) {
    // The URL parser has already resolved every "..".
    const { pathname } = new URL(request.url, 'http://pages');
    if (request.method === 'POST') {
      for (const [kind, value] of Object.entries(await json(request))) reports.emit(`${pathname}/${kind}`, value);
      return response.end();
    }
    const content = await readFile(join(folder, pathname));
    response.setHeader('content-type', TYPES[extname(pathname)] ?? 'application/octet-stream');
    response.end(/^\/miniwob\/.*\.html$/.test(pathname) ? content + INJECTED : content);
  }

  const server = createServer((request, response) =>
    answer(request, response).catch(() => response.writeHead(404).end()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `127.0.0.1:${server.address().port}`;
  return {
    endpoint,
    /** Only an episode's first reward counts, so loading its page again wins no second try. */
    episode(task, seed) {
      const id = ++episodes;
      const first = (kind) => new Promise((resolve) => reports.once(`/episodes/${id}/${kind}`, resolve));
      const url = `http://${endpoint}/miniwob/${task}.html?seed=${seed}&episode=${id}`;
      return { url, instruction: first('instruction'), reward: first('reward') };
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
