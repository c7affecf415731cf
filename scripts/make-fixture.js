// Writes test/fixtures/VERSION from this checkout: node scripts/make-fixture.js. Run it once, just before a release.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { fillServer, KEEPING } from '../test/support/stored-things.js';
import { root, run, runTool } from './tools.js';

const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const target = join(root, 'test/fixtures', version);
const scratch = mkdtempSync(join(tmpdir(), 'fixture-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const dataDir = join(scratch, 'data');

function requirePortable(name, bytes) {
  const found = [scratch, root, `"${hostname()}"`].find((text) => bytes.includes(text));
  if (found) throw new Error(`${name} holds ${found}, which belongs to this machine.`);
  return bytes;
}

function packed(name) {
  const plainly = ['--owner=0', '--group=0', '--numeric-owner', '--sort=name'];
  const tar = execFileSync('tar', ['-c', ...plainly, '-C', join(scratch, name), '.'], { maxBuffer: 2 ** 30 });
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return brotliCompressSync(requirePortable(name, tar), { params });
}

function migrationHashes() {
  const folder = join(root, 'src/store/migrations');
  const hashOf = (name) => createHash('sha256').update(readFileSync(join(folder, name)));
  return Object.fromEntries(readdirSync(folder).map((name) => [name, hashOf(name).digest('hex')]));
}

if (!process.argv.includes('--no-build')) run(process.execPath, ['scripts/build.js']);
const { startServer } = await import('../dist/server/index.js');
const server = await startServer({ ...KEEPING, dataDir, port: 0, env: {}, logLevel: 'warn' });
const { url } = JSON.parse(readFileSync(join(dataDir, 'running.json'), 'utf8'));
const things = await fillServer({ ...server, url }).finally(server.close);

const backUp = ['db', 'backup', join(scratch, 'backup'), '--with-master-key', '--data-dir', dataDir];
run(process.execPath, [join(root, 'dist/cli/main.js'), ...backUp], { cwd: scratch, env: {} });
// It names this machine and a process.
rmSync(join(dataDir, 'lock.json'));

const answersAt = (ending) => things.filter(({ path }) => path.endsWith(ending)).map(({ answer }) => answer);
const documents = {
  'expected.json': { madeAt: new Date().toISOString(), things },
  'receipts.json': answersAt('/receipt'),
  'bundles.json': answersAt('/bundle'),
  'jwks.json': answersAt('/jwks.json')[0],
  'migrations.json': migrationHashes(),
};
const files = [
  ...Object.entries(documents).map(([name, value]) => [name, requirePortable(name, JSON.stringify(value))]),
  ...['data', 'backup'].map((name) => [`${name}.tar.br`, packed(name)]),
];
rmSync(target, { recursive: true, force: true });
mkdirSync(target, { recursive: true });
for (const [name, content] of files) writeFileSync(join(target, name), content);
runTool('@biomejs/biome/bin/biome', ['format', '--write', target]);
console.log(`Wrote ${things.length} things to test/fixtures/${version}.`);
