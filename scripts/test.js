import { spawnSync } from 'node:child_process';
import { findPostgres } from '../test/support/find-postgres.js';
import { cli, setUp } from './set-up.js';
import { runTool } from './tools.js';

setUp();

// What cannot be installed is not an error here: its suites skip and say why, or fail in CI.
spawnSync(process.execPath, [cli, 'doctor', '--fix'], { stdio: 'inherit' });
if (!findPostgres()) {
  const { installAdvice, installPackages } = await import('../dist/cli/system-packages.js');
  if (!(await installPackages(['postgres']))) console.error(installAdvice(['postgres']));
}

runTool('vitest/vitest.mjs', ['run', '--project', 'main', ...process.argv.slice(2)]);
