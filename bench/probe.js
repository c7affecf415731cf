// Loaded into the server's process, to tell a benchmark what cannot be seen from outside it.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapCodeStatistics } from 'node:v8';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';

const statements = new Map();
const delays = monitorEventLoopDelay({ resolution: 20 });
delays.enable();

function timeQueries({ prototype }) {
  const { query } = prototype;
  prototype.query = function (text, ...rest) {
    const start = performance.now();
    const answer = query.call(this, text, ...rest);
    const note = () => {
      const shape = String(text).replace(/\$\d+(, \$\d+)*/g, '?');
      if (!statements.has(shape)) statements.set(shape, []);
      statements.get(shape).push(performance.now() - start);
    };
    answer?.then?.(note, note);
    return answer;
  };
}

const ANSWERS = {
  /** The times of each statement since this was last asked. */
  statements() {
    const all = [...statements].map(([text, times]) => ({ text, times }));
    statements.clear();
    return all;
  },
  /** How late the event loop was since this was last asked. */
  delays() {
    const answer = { p99Ms: delays.percentile(99) / 1e6, maxMs: delays.max / 1e6 };
    delays.reset();
    return answer;
  },
  async memory() {
    statements.clear();
    // Finalizers run between collections, and let go of more.
    for (let round = 0; round < 3; round++) {
      globalThis.gc();
      await sleep(50);
    }
    const code = getHeapCodeStatistics();
    return { ...process.memoryUsage(), code: code.code_and_metadata_size + code.bytecode_and_metadata_size };
  },
};

timeQueries(PGlite);
timeQueries(pg.Client);
process.on('message', async (question) => process.send(await ANSWERS[question]()));
process.channel.unref();
