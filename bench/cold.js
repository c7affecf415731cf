// Measures from the start of an MCP server to the text of a first page, beside playwright-mcp. Linux only.
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectHost } from './characters/mcp-host.js';
import { PLAYWRIGHT_MCP_VERSION } from './characters/playwright-mcp.js';
import { childTrees, pssMb } from './memory.js';
import { servePages } from './pages.js';
import { installPackage } from './peer.js';
import { CLI } from './product.js';
import { median, ms, tableOf, timed, verdict } from './table.js';

/** Memory is read after this long, when the spare computer and the recording's encoder have started. */
const SETTLE_MS = 3000;

/** `start` resolves with the host and the page's text. Whatever it started is gone when this resolves. */
async function sample(start) {
  const { tookMs, result } = await timed(start);
  await sleep(SETTLE_MS);
  const pids = childTrees(process.pid).flat();
  const mb = pssMb(pids);
  await result.host.close();
  // Our server would stay for a minute, for other hosts.
  const isRunning = (pid) => existsSync(`/proc/${pid}`);
  if (result.readServerPid) process.kill(result.readServerPid(), 'SIGTERM');
  while (pids.some(isRunning)) await sleep(50);
  if (!result.text.includes('Product 11')) throw new Error(`The first page is missing:\n${result.text}`);
  return { tookMs, mb };
}

export async function measureCold({ folder, atEnd, samples, chromium, say }) {
  const pages = await servePages();
  atEnd(pages.close);
  const peerCli = join(installPackage('@playwright/mcp', PLAYWRIGHT_MCP_VERSION), 'cli.js');

  async function startOurs(dataDir) {
    const flags = ['--data-dir', dataDir, '--chromium', chromium, '--allow-private', pages.endpoint];
    const host = await connectHost([CLI, 'mcp', ...flags], folder);
    const { text } = await host.use('computer_do', { action: { type: 'navigate', url: pages.shop } });
    return { host, text, readServerPid: () => JSON.parse(readFileSync(join(dataDir, 'running.json'), 'utf8')).pid };
  }

  async function startPeer() {
    const flags = ['--headless', '--isolated', '--no-sandbox', `--executable-path=${chromium}`];
    const host = await connectHost([peerCli, ...flags], folder);
    const { text } = await host.use('browser_navigate', { url: pages.shop });
    const [, file] = /\[Snapshot\]\((.+?)\)/.exec(text) ?? [];
    return { host, text: file ? readFileSync(resolve(folder, file), 'utf8') : text };
  }

  const taken = { first: [], later: [], peer: [] };
  // The first round fills the system's file cache for both, and is left out.
  for (let round = 0; round <= samples; round++) {
    say(`round ${round} of ${samples}`);
    const dataDir = mkdtempSync(join(folder, 'data-'));
    const starts = { first: () => startOurs(dataDir), peer: startPeer, later: () => startOurs(dataDir) };
    for (const [name, start] of Object.entries(starts)) taken[name].push(await sample(start));
  }

  function row(name, kind, field, format, most) {
    const [ours, peer] = [kind, 'peer'].map((key) => median(taken[key].slice(1).map((each) => each[field])));
    return [name, format(ours), format(peer), `${(ours / peer).toFixed(2)}x`, `${most}x`, verdict(ours / peer <= most)];
  }
  const table = tableOf(
    ['Measure', 'Agent Computer', `playwright-mcp ${PLAYWRIGHT_MCP_VERSION}`, 'Ratio', 'Target', 'Result'],
    [
      row('From starting `mcp` to the text of a first page', 'later', 'tookMs', ms, 1.25),
      row('The same the very first time, with no data folder', 'first', 'tookMs', ms, 3),
      row('PSS of all processes, 3 s after that page', 'later', 'mb', (mb) => `${mb.toFixed(0)} MB`, 2),
    ],
  );
  return `${table}\n\nMedians of ${samples} samples.`;
}
