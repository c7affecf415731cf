import { beforeAll, describe, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { cutPower, noTracer, recordRun } from './support/power-cut/rig.ts';
import { noBrowser } from './support/server.ts';

// power-cut.slow.test.ts does the same at many more points.
describe.skipIf(noBrowser || noChains || noTracer)('after a power cut, every answered write is there', () => {
  let run;
  beforeAll(async () => {
    run = await recordRun({ isLong: false });
  });
  const last = (name) => run.promises.findLastIndex((promise) => promise.name === name);

  test('when all that was not synced is lost', () =>
    cutPower(run, { seed: 1, step: last('test money'), isAtAnswer: true }));

  test('when a session was ending, and some of it is lost', () => cutPower(run, { seed: 2, step: last('a receipt') }));
});
