import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { requireNode } from './node-version.js';
import { root, run } from './tools.js';

export const cli = join(root, 'dist/cli/main.js');

const quietly = { stdio: ['ignore', 2, 2] };

/** Installs and builds, each only if it is out of date. */
export function setUp() {
  requireNode();
  whenChanged(['package-lock.json'], 'node_modules/.installed', () => {
    console.error('Installing dependencies.');
    run('npm', ['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'], quietly);
  });
  buildIfStale();
}

export function buildIfStale() {
  const files = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.build.json', 'README.md'];
  whenChanged([...files, ...['scripts', 'src', 'docs'].flatMap(filesIn)], 'dist/.built', () => {
    console.error('Building.');
    run(process.execPath, ['scripts/build.js'], quietly);
  });
}

function filesIn(folder) {
  const paths = readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => !path.endsWith('.test.ts') && statSync(join(root, path)).isFile()).sort();
}

function whenChanged(inputs, stampPath, work) {
  const hash = createHash('sha256');
  for (const path of inputs) hash.update(path).update(readFileSync(join(root, path)));
  const digest = hash.digest('hex');
  const stamp = join(root, stampPath);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  work();
  writeFileSync(stamp, digest);
}
