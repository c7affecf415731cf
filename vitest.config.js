import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

import { LATE_OPTIMISING } from './test/support/node-flags.js';

const slow = '**/*.slow.test.ts';
/** Whole-product suites that start many servers or browsers. `.ci/run` runs them, which keeps `npm test` short. */
const heavy = [
  ...['cli', 'examples', 'remote-browser'],
  ...['embed-picture', 'embed-takeover', 'recording', 'site-pages', 'site-wall'],
  ...['foreign-database', 'full-disk', 'identity', 'keeping', 'payments-networks', 'restarts'],
].map((name) => `test/${name}.test.ts`);

// Timeouts only catch hangs: speed is measured by `npm run bench`, never here.
const shared = {
  testTimeout: 90_000,
  hookTimeout: 120_000,
  execArgv: [LATE_OPTIMISING],
  expect: { poll: { timeout: 30_000, interval: 25 } },
};

/** Vitest starts the largest files first. The longest suite is a small file, and would run alone at the end. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLongest = ({ moduleId }) => moduleId.endsWith('power-cut.slow.test.ts');
    return (await super.sort(files)).toSorted((one, other) => isLongest(other) - isLongest(one));
  }
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    projects: [
      { test: { ...shared, name: 'main', include: ['{src,test}/**/*.test.ts'], exclude: [slow, ...heavy] } },
      { test: { ...shared, name: 'heavy', include: heavy } },
      { test: { ...shared, name: 'slow', include: [`test/${slow}`], testTimeout: 600_000 } },
    ],
  },
});
