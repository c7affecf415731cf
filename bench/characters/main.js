// Does the same job on a real app with each tool. It counts the characters sent to a model, and times the steps.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { missingFor } from '../../test/support/real-apps/index.js';
import { PEER_VERSION } from '../peer.js';
import { sum, tableOf, timed, verdict } from '../table.js';
import { driveAgentBrowser } from './agent-browser.js';
import { JOBS } from './jobs.js';
import { driveOurs } from './ours.js';
import { drivePlaywrightMcp, PLAYWRIGHT_MCP_VERSION } from './playwright-mcp.js';

const TOOLS = { ours: driveOurs, 'agent-browser': driveAgentBrowser, 'playwright-mcp': drivePlaywrightMcp };
const TRANSCRIPTS = resolve('.cache', 'characters');
const MEASURES = {
  chars: { heading: 'Characters', rival: 'leaner', target: 0.33 },
  ms: { heading: 'Milliseconds', rival: 'faster', target: 0.5 },
};

/** The peers' browsers get this as their proxy for all but loopback, so that they reach nothing else. */
async function startDeadEnd(atEnd) {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Each tool gets an app of its own, so that all start from the same data. */
async function runJob(name, tool, { folder, chromium, deadEnd }) {
  const { start, steps, isDone } = JOBS[name];
  const app = await start();
  const closers = [app.close];
  const sent = [];
  const times = [];
  const transcript = [];
  try {
    const home = mkdtempSync(join(folder, 'run-'));
    const count = (text) => {
      sent.push(text.length);
      transcript.push(text);
    };
    async function time(work) {
      const { tookMs, result } = await timed(work);
      times.push(tookMs);
      transcript.push(`(${tookMs.toFixed(0)} ms)`);
      return result;
    }
    const doStep = await TOOLS[tool]({
      app,
      folder,
      home,
      chromium,
      deadEnd,
      count,
      time,
      atEnd: (close) => closers.push(close),
    });
    for (const [index, step] of steps(app).entries()) {
      transcript.push(`=== ${index + 1}. ${step.verb} ${step.name ?? step.keys ?? step.url}`);
      await doStep(step);
    }
    if (!(await isDone(app))) throw new Error("The app's data does not show the job as done.");
    return { chars: sum(sent), ms: Math.round(sum(times)) };
  } finally {
    mkdirSync(TRANSCRIPTS, { recursive: true });
    writeFileSync(join(TRANSCRIPTS, `${name}-${tool}.txt`), transcript.join('\n'));
    for (const close of closers.reverse()) await Promise.resolve(close()).catch(() => {});
  }
}

function rowOf(name, [ours, ...peers], target) {
  const cell = (count) => count?.toLocaleString('en-US') ?? 'failed';
  const ratio = ours / Math.min(...peers);
  const outcome = Number.isNaN(ratio) ? 'none' : `${ratio.toFixed(2)}, ${verdict(ratio <= target)}`;
  return [name, cell(ours), ...peers.map(cell), outcome];
}

export async function measureCharacters({ app, folder, chromium, atEnd, say, fail }) {
  const names = app ? [app] : Object.keys(JOBS);
  const missing = [...new Set(names.flatMap(missingFor))];
  if (missing.length > 0) throw new Error(`Run .ci/install-real-apps for ${missing.join(', ')}.`);
  const deadEnd = await startDeadEnd(atEnd);
  const rows = [];
  for (const name of names) {
    const counts = [];
    for (const tool of Object.keys(TOOLS)) {
      say(`${name} with ${tool}`);
      const run = runJob(name, tool, { folder, chromium, deadEnd });
      counts.push(await run.catch((error) => void fail(`${name} with ${tool}: ${error.message}`)));
    }
    rows.push([name, counts]);
  }
  const peers = [`agent-browser ${PEER_VERSION}`, `playwright-mcp ${PLAYWRIGHT_MCP_VERSION}`];
  const tables = Object.entries(MEASURES).map(([field, { heading, rival, target }]) =>
    tableOf(
      [heading, 'Ours', ...peers, `Ours to the ${rival} (target: ${target})`],
      rows.map(([name, runs]) =>
        rowOf(
          name,
          runs.map((run) => run?.[field]),
          target,
        ),
      ),
    ),
  );
  return tables.join('\n\n');
}
