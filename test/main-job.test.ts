import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findPrograms, probeJail } from '../src/runtime/sandbox/programs.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { doMainJob, MAIN_JOB_FLAGS, usdcBalance } from './support/main-job.ts';
import { skipWithout } from './support/programs.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';

const noJail = noBrowser || skipWithout('a jail', (await probeJail(findPrograms())) === null);

/** A PATH with no bubblewrap, socat or ffmpeg. */
function barePath() {
  const folder = scratchFolder();
  for (const name of ['sh', 'ps', 'rm']) symlinkSync(`/bin/${name}`, join(folder, name));
  return folder;
}

describe.skipIf(noBrowser)('the main job', () => {
  test.skipIf(noJail)('is paid by a stock client, watched, and signed for', async () => {
    const receipt = await doMainJob(await serve(MAIN_JOB_FLAGS));
    expect(receipt.isolation).toBe('jail');
  });

  test.skipIf(noPostgres)('works with no bubblewrap, socat or ffmpeg, and on Postgres', async () => {
    const env = { PATH: barePath(), DATABASE_URL: await newPostgresUrl() };
    const server = await serve([...MAIN_JOB_FLAGS, '--chromium', findPrograms().chromium], { env });
    expect((await doMainJob(server)).isolation).toBe('process');
    expect(server.logs()).toContain('No jail');
  });

  test('needs an explicit flag to serve other machines with no jail', async () => {
    const args = [
      'serve',
      '--port',
      '0',
      '--public-url',
      'https://agents.example',
      '--chromium',
      findPrograms().chromium,
    ];
    const { code, stderr } = await runCli(args, { env: { PATH: barePath() } });
    expect(code).toBe(1);
    expect(stderr).toContain('--allow-unjailed');
  });

  test.skipIf(process.platform !== 'linux')(
    'doctor says what is missing, and fails only if nothing can run',
    async () => {
      const doctor = (browser) => runCli(['doctor', '--fix', '--chromium', browser], { env: { PATH: barePath() } });
      expect(await doctor(findPrograms().chromium)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/limited +jail +bubblewrap is not installed/),
        stderr: expect.stringContaining('bubblewrap, socat'),
      });
      expect(await doctor('/no/such/browser')).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/missing +browser/),
      });
    },
  );

  test('is paid from the managed wallet, up to the cap', async () => {
    const server = await serve(['--price', '0.05', '--minute-ms', '900']);
    const { network, payTo } = server.chain;
    const wallet = (await server.api.get('/api/wallet')).body.balances.find((balance) => balance.network === network);
    const payeeBefore = await usdcBalance(server.chain, payTo);

    const session = await server.hire({ network, maxSpendUsd: '0.15' });
    expect(await session.ended()).toMatchObject({
      status: 'completed',
      endReason: 'budget',
      minutesBilled: 3,
      charged: '150000',
    });
    expect(await usdcBalance(server.chain, wallet.address)).toBe(BigInt(wallet.amount) - 150_000n);
    expect(await usdcBalance(server.chain, payTo)).toBe(payeeBefore + 150_000n);

    const failed = await server.api.post('/api/sessions', { network, startUrl: server.url });
    expect(failed).toMatchObject({ status: 403, body: { error: 'egress_denied' } });
    const path = `/api/sessions/${failed.body.detail.sessionId}`;
    expect((await server.api.get(path)).body).toMatchObject({
      status: 'failed',
      error: { code: 'egress_denied' },
      minutesBilled: 0,
    });
    expect((await server.api.get(`${path}/receipt`)).body.receipt).toMatchObject({ charged: '0', payments: [] });
    expect(await usdcBalance(server.chain, payTo)).toBe(payeeBefore + 150_000n);
  });
});
