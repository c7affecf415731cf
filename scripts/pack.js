// Packs the main package and the slim SDK and embed into one folder: npm run pack -- FOLDER (default: here).
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bundle } from './browser-bundle.js';
import { writeFlatTypes } from './flat-types.js';
import { root, run } from './tools.js';

const destination = resolve(process.argv[2] ?? '.');
const { version, license, engines } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const SLIM_PACKAGES = [
  { name: 'agent-computer-sdk', layer: 'sdk', description: 'The Agent Computer client, for Node and browsers.' },
  { name: 'agent-computer-embed', layer: 'embed', description: 'The <agent-session> element and its client.' },
];

const pack = (cwd) => run('npm', ['pack', '--loglevel=error', '--pack-destination', destination], { cwd });

mkdirSync(destination, { recursive: true });
// This builds what is out of date, and the slim packages take their declarations from that build.
pack(root);

for (const { name, layer, description } of SLIM_PACKAGES) {
  const folder = join(root, '.cache', 'packages', name);
  rmSync(folder, { recursive: true, force: true });
  await bundle(`${layer}/index.ts`, folder, 'index.js', 'es', { isSplit: layer === 'sdk' });
  writeFlatTypes(`${layer}/index`, join(folder, 'types'));
  cpSync(join(root, 'LICENSE'), join(folder, 'LICENSE'));
  cpSync(join(root, 'docs', `${layer}.md`), join(folder, 'README.md'));
  const exports = { '.': { types: `./types/${layer}/index.d.ts`, default: './index.js' } };
  const manifest = { name, version, description, license, engines, type: 'module', sideEffects: false, exports };
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  pack(folder);
}
