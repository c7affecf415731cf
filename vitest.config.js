import { defineConfig } from 'vitest/config';

import { LATE_OPTIMISING } from './test/support/node-flags.js';

const slow = '**/*.slow.test.ts';
/** Whole-product suites that start many servers or browsers. `.ci/run` runs them, which keeps `npm test` short. */
const heavy = [
  ...['cli', 'examples', 'remote-browser'],
  ...['embed-picture', 'recording', 'site-pages', 'site-wall'],
].map((name) => `test/${name}.test.ts`);

// Timeouts only catch hangs: speed is measured by `npm run bench`, never here.
const shared = {
  testTimeout: 90_000,
  hookTimeout: 120_000,
  execArgv: [LATE_OPTIMISING],
  expect: { poll: { timeout: 30_000, interval: 25 } },
};

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...shared, name: 'main', include: ['{src,test}/**/*.test.ts'], exclude: [slow, ...heavy] } },
      { test: { ...shared, name: 'heavy', include: heavy } },
      { test: { ...shared, name: 'slow', include: [`test/${slow}`], testTimeout: 600_000 } },
    ],
  },
});
