import { execFile } from 'node:child_process';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { doMainJob, MAIN_JOB_FLAGS } from './support/main-job.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, serve } from './support/server.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

async function run(cwd, command, ...args) {
  return (await promisify(execFile)(command, args, { cwd, maxBuffer: 2 ** 26 })).stdout.trim();
}

describe.skipIf(noBrowser)('the package, installed outside the checkout', () => {
  const sources = {};

  beforeAll(async () => {
    // A repository of the working tree, so that what is not committed yet is tested too.
    const repository = scratchFolder();
    const paths = (await run(root, 'git', 'ls-files', '--cached', '--others', '--exclude-standard')).split('\n');
    for (const path of paths.filter((path) => existsSync(join(root, path))))
      cpSync(join(root, path), join(repository, path));
    await run(repository, 'git', 'init');
    await run(repository, 'git', 'add', '.');
    await run(
      repository,
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@example.com',
      'commit',
      '-m',
      'Snapshot',
    );
    sources['a git URL'] = `git+${pathToFileURL(repository)}`;

    const folder = scratchFolder();
    sources['a tarball'] = join(
      folder,
      (await run(root, 'npm', 'pack', '--pack-destination', folder)).split('\n').at(-1),
    );
  }, 300_000);

  test.each(['a tarball', 'a git URL'])('runs the main job from %s', async (source) => {
    const project = scratchFolder();
    writeFileSync(join(project, 'package.json'), '{"private": true, "type": "module"}');
    await run(project, 'npm', 'install', '--prefer-offline', sources[source]);

    const server = await serve(MAIN_JOB_FLAGS, { cli: join(project, 'node_modules/.bin/agent-computer') });
    await doMainJob(server);
    expect((await server.as().get('/hire')).body.toString()).toContain('/assets/');
    await server.stop();

    const layers = Object.keys(manifest.exports).filter((path) => !path.endsWith('.json'));
    const imports = layers.map((path) => `await import('agent-computer${path.slice(1)}');`).join('');
    expect(await run(project, process.execPath, '--input-type=module', '-e', `${imports} console.log('loaded')`)).toBe(
      'loaded',
    );
  });
});
