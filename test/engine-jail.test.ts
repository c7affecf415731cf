import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SUPPORTED } from '../src/brain/strategies/engine/installed.ts';
import { findPrograms, probeJail } from '../src/runtime/sandbox/programs.ts';
import { listen } from './support/loopback.ts';
import { skipWithout } from './support/programs.ts';
import { scratchFolder } from './support/scratch.ts';
import { newDataDir, noBrowser, serve } from './support/server.ts';

const noJail = skipWithout('a jail', !(await probeJail(findPrograms())));
const KEY = 'operator-key-93';

/** Takes Stagehand's place, so it is started exactly as an engine is. It reports what it can reach as its result. */
const standIn = (things) => `
  const fs = require('node:fs');
  const things = ${JSON.stringify(things)};
  const can = async (attempt) => { try { await attempt(); return true; } catch { return false; } };
  exports.AISdkClient = class {};
  exports.Stagehand = class {
    constructor({ localBrowserLaunchOptions }) { this.cdpUrl = localBrowserLaunchOptions.cdpUrl; }
    async init() {
      const processes = fs.readdirSync('/proc').filter((name) => /^\\d+$/.test(name));
      const commands = processes.map((pid) => { try { return fs.readFileSync('/proc/' + pid + '/cmdline', 'utf8'); } catch {} });
      throw new Error(JSON.stringify({
        browser: (await (await fetch(this.cdpUrl.replace('ws', 'http') + '/json/version')).json()).Browser.length > 0,
        home: await can(() => fs.writeFileSync(process.env.HOME + '/note', '')),
        dataFolder: await can(() => fs.readdirSync(things.dataDir)),
        besideItsPackages: await can(() => fs.readFileSync(things.envFile)),
        changeItself: await can(() => fs.appendFileSync(__filename, '')),
        key: JSON.stringify(process.env).includes('operator-key'),
        serversProcess: commands.join().includes(things.dataDir),
        otherServer: await can(() => fetch(things.otherUrl)),
      }));
    }
  };`;

describe.skipIf(noBrowser || noJail)('an outside engine', () => {
  test("reaches its browser, and not the server's data, environment or neighbours", async () => {
    const other = await listen((_request, response) => response.end('A neighbour'));
    onTestFinished(other.close);
    const [project, dataDir] = [scratchFolder(), await newDataDir()];
    const envFile = join(project, '.env');
    writeFileSync(envFile, `KEY=${KEY}`);
    const installed = join(project, 'node_modules/@browserbasehq/stagehand');
    mkdirSync(installed, { recursive: true });
    writeFileSync(join(installed, 'package.json'), JSON.stringify({ version: SUPPORTED.stagehand.tested }));
    writeFileSync(join(installed, 'index.js'), standIn({ dataDir, envFile, otherUrl: other.url }));

    const model = ['--model', 'openai-compatible/unused', '--model-base-url', other.url];
    const flags = [
      '--price',
      '0',
      '--warm',
      '0',
      '--stagehand-dir',
      project,
      '--allow-private',
      other.endpoint,
      ...model,
    ];
    const server = await serve(flags, { dataDir, env: { OPENAI_COMPATIBLE_API_KEY: KEY } });
    const session = await server.hire({ brain: 'stagehand', task: 'Look around.' });
    const { result } = await session.ended();

    expect((await session.get('/receipt')).body.receipt.isolation).toBe('jail');
    expect(JSON.parse(/\{.*\}/.exec(result.summary)?.[0] ?? JSON.stringify(result.summary))).toEqual({
      browser: true,
      home: true,
      dataFolder: false,
      besideItsPackages: false,
      changeItself: false,
      key: false,
      serversProcess: false,
      otherServer: false,
    });
    expect(other.connections()).toBe(0);
  });
});
