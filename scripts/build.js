import { chmodSync, copyFileSync, cpSync, existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { bundleProgram } from './bundle-program.js';
import { root, run, runTool } from './tools.js';

// Built aside and swapped in, so that dist/ is never half made and holds nothing stale.
const dist = join(root, 'dist');
const draft = join(root, '.cache', `dist-${process.pid}`);
// On stderr, because `npm pack` prints the tarball's name on stdout.
const output = { stdio: ['ignore', 2, 2] };

process.on('exit', () => {
  for (const folder of [draft, `${draft}-old`]) rmSync(folder, { recursive: true, force: true });
});

runTool('typescript/bin/tsc', ['-p', 'tsconfig.build.json', '--outDir', draft], output);
runTool(
  'vite/bin/vite.js',
  ['build', 'src/web', '--outDir', join(draft, 'web'), '--emptyOutDir', '-l', 'warn'],
  output,
);
// What browsers load from /embed.js and /scene/. Each script is given the folder to fill.
for (const script of readdirSync(join(root, 'scripts/bundles'))) {
  run(process.execPath, [join('scripts/bundles', script), join(draft, 'bundles', basename(script, '.js'))], output);
}
await bundleProgram(draft);
run(process.execPath, ['scripts/new-clusters.js', draft], output);
const sidecar = 'brain/strategies/engine/browser-use-sidecar.py';
copyFileSync(join(root, 'src', sidecar), join(draft, sidecar));
const guest = 'runtime/desktop/guest';
cpSync(join(root, 'src', guest), join(draft, guest), { recursive: true });
chmodSync(join(draft, 'cli/main.js'), 0o755);

if (existsSync(dist)) renameSync(dist, `${draft}-old`);
renameSync(draft, dist);
