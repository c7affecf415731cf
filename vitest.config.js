import { defineConfig } from 'vitest/config';

const slow = '**/*.slow.test.ts';

// Timeouts only catch hangs: speed is measured by `npm run bench`, never here.
const shared = { testTimeout: 90_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000, interval: 25 } } };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...shared, name: 'main', include: ['{src,test}/**/*.test.ts'], exclude: [slow] } },
      { test: { ...shared, name: 'slow', include: [`test/${slow}`], testTimeout: 600_000 } },
    ],
  },
});
