// How long a room's computer takes to pass from one holder to the next.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgentComputer } from '../dist/sdk/index.js';
import { servePages } from './pages.js';
import { startProduct } from './product.js';
import { median, percentile, tableOf, verdict } from './table.js';

const CLIENTS = 8;
const WARM_UP = 20;
const HANDOVERS = 200;
const TARGET_MS = 20;

/** Eight places in the queue go round. Each holder presses a key, so that every handover follows real input. */
async function goRound(room) {
  const queue = [];
  for (let client = 0; client < CLIENTS; client++) queue.push(await room.queue());
  const times = { grant: [], key: [], plainKey: [] };
  const press = (lease) => lease.do({ type: 'press', keys: 'a' });
  for (let round = -WARM_UP; round < HANDOVERS; round++) {
    const [holder, next] = queue;
    const start = performance.now();
    const released = holder.release();
    await next.granted();
    const granted = performance.now();
    await press(next);
    const pressed = performance.now();
    await press(next);
    if (round >= 0) {
      times.grant.push(granted - start);
      times.key.push(pressed - start);
      times.plainKey.push(performance.now() - pressed);
    }
    await released;
    queue.shift();
    queue.push(await room.queue());
  }
  await Promise.all(queue.map((lease) => lease.release()));
  return times;
}

export async function measureRooms({ folder, atEnd, chromium }) {
  const pages = await servePages();
  atEnd(pages.close);
  const product = await startProduct({ dataDir: folder, price: '0', endpoint: pages.endpoint, chromium });
  atEnd(product.close);
  const note = (name) => readFileSync(join(folder, name), 'utf8').trim();
  const computer = new AgentComputer({ url: JSON.parse(note('running.json')).url, apiKey: note('owner.key') });
  const times = await goRound(await computer.createRoom({ startUrl: `http://${pages.endpoint}/shop` }));
  const row = (name, all, target = '') => [name, median(all).toFixed(1), percentile(all, 0.95).toFixed(1), target];
  const target = `p95 under ${TARGET_MS}: ${verdict(percentile(times.grant, 0.95) < TARGET_MS)}`;
  return tableOf(
    [`${HANDOVERS} handovers among ${CLIENTS} clients`, 'Median, ms', 'p95, ms', 'Target'],
    [
      row('From `release()` until the next client knows that it holds', times.grant, target),
      row('From `release()` until its first key is answered, with the page', times.key),
      row('A key with no handover, for comparison', times.plainKey),
    ],
  );
}
