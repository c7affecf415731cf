import { spawnSync } from 'node:child_process';
import { findPostgres } from '../test/support/find-postgres.js';
import { cli, setUp } from './set-up.js';
import { runTool } from './tools.js';

setUp();

// What cannot be installed is not an error here: its suites skip and say why, or fail in CI.
spawnSync(process.execPath, [cli, 'doctor', '--fix'], { stdio: 'inherit' });
if (!findPostgres()) {
  const { planRepairs, readSystem } = await import('../dist/ops/machine/repairs.js');
  const { adviseRepairs, offerRepair } = await import('../dist/cli/repairing.js');
  const [repair] = planRepairs(['postgres'], readSystem());
  if (!(await offerRepair(repair, false))) console.error(adviseRepairs([repair]));
}

runTool('vitest/vitest.mjs', ['run', '--project', 'main', ...process.argv.slice(2)]);
