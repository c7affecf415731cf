import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { deferred } from '../src/base/waiting.ts';
import { AgentComputer } from '../src/sdk/index.ts';
import { noCluster, startServices } from './support/cluster.ts';
import { ENTER_STEPS, numberedRows, readResults, startEntrySite, toCsv } from './support/entry-site.ts';
import { scratchFolder } from './support/scratch.ts';
import { newDataDir, noBrowser, spawnCli } from './support/server.ts';

const KILLS = 20;
/** Where a row stands when its server dies, and how many milliseconds later that happens. */
const MOMENTS = [
  ['received', 0],
  ['form', 0],
  ['stored', 0],
  ['form', 150],
  ['confirmed', 0],
  ['form', 300],
  ['confirmed', 120],
];

async function startSite() {
  const site = await startEntrySite();
  onTestFinished(site.close);
  return site;
}

/** Every row that succeeded is there once, at the number that it read, and nothing is there but those and unknown ones. */
function expectAgreement(site, results) {
  const codes = site.entries.map(({ code }) => code);
  expect(codes).toEqual([...new Set(codes)]);
  for (const { outcome, Name: name, Code: code, number } of results) {
    expect(['succeeded', 'unknown'], code).toContain(outcome);
    if (outcome === 'succeeded') expect(site.entries[number - 1]).toEqual({ name, code });
  }
}

describe.skipIf(noBrowser)('a batch whose server is killed', () => {
  test(`enters no row twice in ${KILLS} kills, and its results agree with the site`, { timeout: 900_000 }, async () => {
    const site = await startSite();
    const [cwd, dataDir] = [scratchFolder(), await newDataDir()];
    const rows = numberedRows(30);
    writeFileSync(join(cwd, 'enter.json'), JSON.stringify(ENTER_STEPS));
    writeFileSync(join(cwd, 'rows.csv'), toCsv(rows));
    // The command is its own server here, so each kill takes both.
    const command = ['run', '--playbook', 'enter.json', '--each', 'rows.csv', '--url', site.url, '--data-dir', dataDir];
    const flags = ['--price', '0', '--allow-private', site.endpoint, '--demo-shop', 'off', '--ffmpeg', 'off'];

    for (let kill = 0; kill < KILLS; kill++) {
      const [wanted, delayMs] = MOMENTS[kill % MOMENTS.length];
      const { child, finished } = spawnCli([...command, ...flags], { cwd });
      const exited = once(child, 'exit');
      const killSoon = () =>
        delayMs > 0 ? void sleep(delayMs).then(() => child.kill('SIGKILL')) : child.kill('SIGKILL');
      site.on = async (moment) => {
        if (moment !== wanted) return;
        killSoon();
        if (delayMs === 0) await exited;
        return 'drop';
      };
      const [, signal] = await exited;
      expect(signal, (await finished).stderr).toBe('SIGKILL');
    }
    site.on = async () => {};
    const { code, stdout, stderr } = await spawnCli([...command, ...flags], { cwd }).finished;

    const results = readResults(stdout);
    expect(code, stderr).toBe(1);
    expect(results.map(({ Code }) => Code)).toEqual(rows.map((row) => row.code));
    expectAgreement(site, results);
    const unknown = results.filter(({ outcome }) => outcome === 'unknown');
    expect(unknown.length).toBeLessThanOrEqual(KILLS);
    // Some of them arrived and some did not, and neither kind was sent again.
    const arrived = unknown.map(({ Code }) => site.entries.some((entry) => entry.code === Code));
    expect(new Set(arrived)).toEqual(new Set([true, false]));
  });
});

describe.skipIf(noCluster)('a batch on several nodes', () => {
  test('goes on from another node when its own dies after a submit', { timeout: 300_000 }, async () => {
    const site = await startSite();
    const services = await startServices(['--price', '0', '--allow-private', site.endpoint]);
    const [api, ...nodes] = await Promise.all([services.startApi(), services.startRuntime(), services.startRuntime()]);
    const arrived = deferred();
    site.on = async (moment) => {
      if (moment !== 'stored' || site.entries.length !== 2) return;
      const { nodeId } = await services.db.selectFrom('batches').select('nodeId').executeTakeFirst();
      await nodes.find((node) => node.nodeId === nodeId).stop('SIGKILL');
      // This stands in for the 20 s after which a silent node is taken for dead.
      await services.db.deleteFrom('nodes').where('id', '=', nodeId).execute();
      arrived.resolve();
    };
    await expect.poll(async () => (await api.api.get('/api/agents/default')).body.tiers).toContain('browser');
    const rows = { name: 'rows.csv', content: toCsv(numberedRows(4)) };
    const batch = await new AgentComputer(api).startBatch({
      playbook: ENTER_STEPS,
      startUrl: site.url,
      record: false,
      rows,
    });
    await arrived.promise;
    const { sessionIds } = await batch.wait();

    const results = readResults(Buffer.from(await batch.results()));
    expect(results.map(({ outcome }) => outcome)).toEqual(['succeeded', 'unknown', 'succeeded', 'succeeded']);
    expectAgreement(site, results);
    expect([site.entries.length, sessionIds.length]).toEqual([4, 2]);
  });
});
