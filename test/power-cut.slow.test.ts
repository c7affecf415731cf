import { beforeAll, describe, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { cutPower, noTracer, recordRun } from './support/power-cut/rig.ts';
import { noBrowser } from './support/server.ts';

const SEEDS = Array.from({ length: Number(process.env.POWER_CUTS ?? 60) }, (_, seed) => seed);

describe.skipIf(noBrowser || noChains || noTracer)('after a power cut, every answered write is there', () => {
  let run;
  beforeAll(async () => {
    run = await recordRun({ isLong: true });
  }, 600_000);

  // The first round of seeds cuts just as each answer arrives, and the later ones on the way to it.
  test.each(SEEDS)('at point %i', (seed) => {
    const steps = run.promises.length;
    return cutPower(run, { seed, step: seed % steps, isAtAnswer: seed < steps });
  });
});
