// Runs sessions one after another, with the defaults, and looks for anything that they leave behind.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { childTrees, descriptorsOf, pssMb } from './memory.js';
import { servePages } from './pages.js';
import { NO_RATE_LIMITS, startProduct } from './product.js';
import { tableOf, verdict } from './table.js';

const LOOKS = 10;
/** Until then code is still being compiled, and caches are filling. */
const WARM_LOOKS = 2;
/** Long enough for the warm pool to refill, so that each look sees one spare computer. */
const REST_MS = 3000;

/** How much each may grow from the end of the warm-up to the last look. */
const FLAT = {
  'Heap after GC, MB': 3,
  'RSS, MB': 64,
  Descriptors: 4,
  'Child processes': 0,
  'Scratch, KB': 256,
};

/** `du` fails if a file goes while it looks, and still prints its sum. */
function diskKb(...paths) {
  const { stdout } = spawnSync('du', ['-skc', ...paths.filter(existsSync), '/dev/null'], { encoding: 'utf8' });
  return Number(/(\d+)\s+total/.exec(stdout)[1]);
}

async function look(product, { dataDir, scratch }) {
  await sleep(REST_MS);
  const { heapUsed, rss, code } = await product.ask('memory');
  const inData = (...names) => diskKb(...names.map((name) => join(dataDir, name)));
  return {
    flat: {
      'Heap after GC, MB': heapUsed / 2 ** 20,
      'RSS, MB': rss / 2 ** 20,
      Descriptors: descriptorsOf(product.pid, dataDir),
      'Child processes': childTrees(product.pid).length,
      'Scratch, KB': diskKb(scratch) + inData('computers'),
    },
    codeMb: code / 2 ** 20,
    keptKb: {
      "the database's tables": inData('db/base'),
      'recordings and files': inData('recordings', 'files'),
      "the test chain's history": inData('chains'),
      "the test chain's memory": pssMb(childTrees(product.pid, 'anvil').flat()) * 1024,
    },
  };
}

export async function measureSequence({ folder, atEnd, say, fail, chromium, sessions: count = 1000 }) {
  if (count < LOOKS) throw new Error(`--sessions must be at least ${LOOKS}.`);
  const pages = await servePages();
  atEnd(pages.close);
  // A short path, open to the user that jails run as, or the server would put its scratch elsewhere.
  const scratch = mkdtempSync('/tmp/ac-bench-');
  atEnd(() => rmSync(scratch, { recursive: true, force: true }));
  chmodSync(scratch, 0o1777);
  const product = await startProduct({
    dataDir: folder,
    price: '0.01',
    endpoint: pages.endpoint,
    chromium,
    more: NO_RATE_LIMITS,
    env: { TMPDIR: scratch },
    isProbed: true,
  });
  atEnd(product.close);

  const looks = [];
  for (let done = 0; looks.length < LOOKS; ) {
    for (; done < (count * (looks.length + 1)) / LOOKS; done++) {
      const session = await product.hire(pages.shop);
      const page = await session.act({ type: 'click', target: { role: 'button', name: 'Add' } });
      const { minutesBilled, endReason } = await session.close();
      if (!page.includes('Clicked 1 times')) fail(`${session.id} missed its click.`);
      if (minutesBilled !== 1 || endReason !== 'stopped')
        fail(`${session.id}: ${endReason}, ${minutesBilled} minutes.`);
    }
    looks.push({ done, ...(await look(product, { dataDir: folder, scratch })) });
    say(`${done} of ${count}, heap ${looks.at(-1).flat['Heap after GC, MB'].toFixed(1)} MB`);
  }
  const ledger = await product.get('/api/ledger/check');
  for (const problem of ledger.problems) fail(problem);
  if (ledger.minutes !== count || ledger.payments !== count) {
    fail(`The ledger has ${ledger.minutes} minutes and ${ledger.payments} payments for ${count} sessions.`);
  }
  return reportOf(looks, fail);
}

function reportOf(looks, fail) {
  const [warm, last] = [looks[WARM_LOOKS - 1], looks.at(-1)];
  const names = Object.keys(FLAT);
  const rounded = (value) => Number(value.toFixed(1));
  const growthOf = (name) => last.flat[name] - warm.flat[name];
  const isFlat = (name) => growthOf(name) <= FLAT[name];
  for (const name of names) if (!isFlat(name)) fail(`"${name}" grew by ${rounded(growthOf(name))}.`);
  const table = tableOf(
    ['Sessions', ...names],
    [
      ...looks.map(({ done, flat }) => [done, ...names.map((name) => rounded(flat[name]))]),
      [`Growth from ${warm.done}`, ...names.map((name) => rounded(growthOf(name)))],
      ['Flat is at most', ...names.map((name) => `${FLAT[name]}: ${verdict(isFlat(name))}`)],
    ],
  );
  const kept = Object.entries(last.keptKb).map(
    ([name, kb]) => `${name} ${rounded((kb - warm.keptKb[name]) / (last.done - warm.done))} KB`,
  );
  const code = `Of the heap's growth, ${rounded(last.codeMb - warm.codeMb)} MB is compiled code.`;
  return `${table}\n\n${code} Kept on purpose, for each session: ${kept.join(', ')}.`;
}
