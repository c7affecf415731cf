import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { chromium } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { findPrograms } from '../src/runtime/sandbox/programs.ts';
import { listen } from './support/loopback.ts';
import { doMainJob, MAIN_JOB_FLAGS } from './support/main-job.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, serve } from './support/server.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

const TYPED_USE = `
import { AgentComputer } from 'agent-computer-sdk';
await using session = await new AgentComputer().startSession({ task: 'Look', maxDurationS: 60 });
export const minutes: number = (await session.stop()).minutesBilled;
// @ts-expect-error: there is no such action
await session.do({ type: 'dance' });
`;

const TYPED_EMBED = `
import { defineAgentSession } from 'agent-computer-embed';
defineAgentSession({ server: 'https://agents.example.com' });
const element = document.createElement('agent-session');
element.addEventListener('session:end', ({ detail }) => detail.minutesBilled.toFixed());
// @ts-expect-error: there is no such phase
element.addEventListener('session:state', ({ detail }) => detail.phase === 'dancing');
element.view?.takeover.send({ type: 'move', x: 1, y: 2 });
`;

const STRICTLY = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'esnext'];

async function run(cwd, command, ...args) {
  const running = promisify(execFile)(command, args, { cwd, maxBuffer: 2 ** 26 });
  const { stdout } = await running.catch((error) => Promise.reject(new Error(error.message + error.stdout)));
  return stdout.trim();
}

describe.skipIf(noBrowser)('the package, installed outside the checkout', () => {
  const sources = {};
  let tarballs;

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
    await run(root, 'npm', 'run', 'pack', '--', folder);
    tarballs = readdirSync(folder).map((name) => join(folder, name));
    sources['a tarball'] = join(folder, `agent-computer-${manifest.version}.tgz`);
    sources.sdk = join(folder, `agent-computer-sdk-${manifest.version}.tgz`);
    sources.embed = join(folder, `agent-computer-embed-${manifest.version}.tgz`);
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

  test('every tarball passes publint, and its types resolve', async () => {
    expect(tarballs.length).toBeGreaterThan(1);
    for (const tarball of tarballs) {
      await run(root, 'npx', 'publint', 'run', '--strict', tarball);
      await run(root, 'npx', 'attw', tarball, '--profile', 'esm-only', '--no-definitely-typed');
    }
  });

  test('the slim SDK has no dependencies, whole types, is under 10 KB gzipped, and works in a browser', async () => {
    const project = scratchFolder();
    writeFileSync(join(project, 'package.json'), '{"private": true, "type": "module"}');
    await run(project, 'npm', 'install', sources.sdk);
    expect(readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual([
      'agent-computer-sdk',
    ]);
    const code = readFileSync(join(project, 'node_modules/agent-computer-sdk/index.js'));
    expect(gzipSync(code).length).toBeLessThan(10_000);
    const paying = readFileSync(join(project, 'node_modules/agent-computer-sdk/capped-hiring.js'));
    expect(gzipSync(paying).length).toBeLessThan(4000);
    const capped = `import { AgentComputer } from 'agent-computer-sdk';
      const computer = new AgentComputer({ maxTotalUsd: 1, fetch: async () => Response.json({ prices: {}, id: 'hired' }) });
      if ((await computer.startSession()).id !== 'hired') process.exit(1);`;
    await run(project, process.execPath, '--input-type=module', '--eval', capped);

    writeFileSync(join(project, 'use.ts'), TYPED_USE);
    await run(project, join(root, 'node_modules/.bin/tsc'), ...STRICTLY, 'use.ts');

    const server = await serve();
    const site = await listen(({ url }, response) =>
      response.setHeader('content-type', url === '/' ? 'text/html' : 'text/javascript').end(url === '/' ? '' : code),
    );
    const browser = await chromium.launch({ executablePath: findPrograms().chromium });
    const page = await browser.newPage();
    await page.goto(site.url);
    const total = await page.evaluate(`import('/sdk.js').then(async ({ AgentComputer, verifyReceipt }) => {
      const computer = new AgentComputer(${JSON.stringify({ url: server.url, apiKey: server.apiKey })});
      await using session = await computer.startSession((await computer.serverInfo()).demo);
      await session.result();
      return (await verifyReceipt(await session.stop(), await computer.jwks())).result.output.total;
    })`);
    expect(total).toBe('$38.00');
    await Promise.all([browser.close(), site.close()]);
  });

  test('the slim embed has no dependencies, whole types, and defines the element', async () => {
    const project = scratchFolder();
    writeFileSync(join(project, 'package.json'), '{"private": true, "type": "module"}');
    await run(project, 'npm', 'install', sources.embed);
    expect(readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual([
      'agent-computer-embed',
    ]);
    writeFileSync(join(project, 'use.ts'), TYPED_EMBED);
    await run(project, join(root, 'node_modules/.bin/tsc'), ...STRICTLY, 'use.ts');

    const code = readFileSync(join(project, 'node_modules/agent-computer-embed/index.js'));
    const server = await serve(['--price', '0']);
    const session = await server.hire();
    const body = `<agent-session session-id="${session.id}" token="${session.watchToken}" video=""></agent-session>`;
    const site = await listen(({ url }, response) =>
      response.setHeader('content-type', url === '/' ? 'text/html' : 'text/javascript').end(url === '/' ? body : code),
    );
    const browser = await chromium.launch({ executablePath: findPrograms().chromium });
    const page = await browser.newPage();
    await page.goto(site.url);
    await page.evaluate(`import('/slim.js').then((embed) => embed.defineAgentSession({ server: '${server.url}' }))`);
    await expect.poll(() => page.getByRole('img').count()).toBe(1);
    await Promise.all([browser.close(), site.close()]);
  });
});
