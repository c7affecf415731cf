import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

import { LATE_OPTIMISING } from './test/support/node-flags.js';

const slow = '**/*.slow.test.ts';
/** Whole-product suites that start many servers or browsers. `.ci/run` runs them, which keeps `npm test` short. */
const heavy = [
  ...['cli', 'examples', 'remote-browser'],
  ...['embed-picture', 'embed-takeover', 'recording', 'site-pages', 'site-wall'],
  ...['foreign-database', 'full-disk', 'identity', 'keeping', 'payments-networks', 'restarts'],
  ...['openapi', 'payments-server'],
].map((name) => `test/${name}.test.ts`);

// Timeouts only catch hangs: speed is measured by `npm run bench`, never here.
const shared = {
  testTimeout: 90_000,
  hookTimeout: 120_000,
  execArgv: LATE_OPTIMISING,
  setupFiles: ['test/support/equal-buffers.js'],
  expect: { poll: { timeout: 30_000, interval: 25 } },
};

/** The suites that take minutes. Those that compute alternate with those that mostly wait, so that they overlap. */
const longest = [
  ...['power-cut', 'rooms', 'packaging', 'changed-pages', 'batches-crashes', 'nodes', 'engines', 'desktop-browser'],
  ...['masking', 'nightly-job', 'real-apps', 'rows', 'large-log', 'slow-site', 'desktop-vm', 'jobs-nodes', 'eval'],
  ...['payments-outages', 'payments-soak', 'payments-load'],
].map((name) => `/test/${name}.slow.test.ts`);

function placeOf({ moduleId }) {
  const place = longest.findIndex((path) => moduleId.endsWith(path));
  return place === -1 ? longest.length : place;
}

/** Vitest starts the largest files first. The longest suites are small files, and would run alone at the end. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((one, other) => placeOf(one) - placeOf(other));
  }
}

export default defineConfig({
  test: {
    // One more than CI has cores, because many suites wait on timers and would leave a core idle.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
    projects: [
      { test: { ...shared, name: 'main', include: ['{src,test}/**/*.test.ts'], exclude: [slow, ...heavy] } },
      { test: { ...shared, name: 'heavy', include: heavy } },
      { test: { ...shared, name: 'slow', include: [`test/${slow}`], testTimeout: 600_000 } },
    ],
  },
});
