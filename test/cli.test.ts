import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findFfmpeg } from '../src/runtime/sandbox/programs.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { scratchFolder } from './support/scratch.ts';
import { newDataDir, noBrowser, runCli, serve, spawnCli } from './support/server.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

function expectOneSentence({ code, stderr }, advice, expectedCode = 1) {
  expect({ code, lines: stderr.trim().split('\n') }).toEqual({
    code: expectedCode,
    lines: [expect.stringContaining(advice)],
  });
}

test('an empty playbook file is refused as that', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'job.yaml'), '');
  expectOneSentence(await runCli(['run', '--playbook', 'job.yaml'], { cwd }), 'Cannot read job.yaml: it is empty.', 2);
});

describe.skipIf(noBrowser)('the command', () => {
  test('demo works with no setting, and verify accepts its receipt but not a changed one', async () => {
    const cwd = scratchFolder();
    const demo = await runCli(['demo', '--out', 'out'], { cwd });
    expect(demo.code, demo.stderr).toBe(0);
    expect(demo.stderr).toContain('not AI');
    expect(demo.stderr).toContain('Paid 0.02 test USDC');
    expect(demo.stdout).toMatch(/\$38\.00.*Receipt: verified/s);
    expect(readdirSync(join(cwd, 'out')).sort()).toEqual([
      'bundle.json',
      'invoice-1001.csv',
      'jwks.json',
      'receipt.json',
      ...(findFfmpeg() ? ['recording.webm'] : []),
    ]);

    const verify = () => runCli(['verify', 'out/receipt.json', '--jwks', 'out/jwks.json'], { cwd });
    expect(await verify()).toMatchObject({ code: 0, stdout: expect.stringContaining('Valid') });
    const path = join(cwd, 'out/receipt.json');
    writeFileSync(path, readFileSync(path, 'utf8').replace('$38.00', '$28.00'));
    expectOneSentence(await verify(), 'Not valid');
  });

  test('db shows, applies and undoes migrations, and deletes no rows unasked', async () => {
    const dataDir = await newDataDir();
    const db = (...args) => runCli(['db', ...args, '--data-dir', dataDir]);
    expect((await db('status')).stdout).toMatch(/^0001-identity +pending/);
    expect((await db('migrate')).stdout).toContain('Applied 0001-identity');
    const server = await serve(['--price', '0'], { dataDir });
    await (await server.hire()).stop();
    await server.stop();

    let undone = await db('down');
    while (undone.code === 0) undone = await db('down');
    expectOneSentence(undone, '--yes');
    expect((await db('down', '--yes')).stdout).toContain('Undid');
    expect((await db('status')).stdout).toMatch(/applied.*pending/s);
  });

  describe('beside a running server', () => {
    let server;
    let site;
    let model;

    beforeAll(async () => {
      site = await startSmallSite();
      model = await startModelServer([call('click', { target: ADD_ONE.target }), finish('Counted to \u001b[31mone.')]);
      const flags = ['--price', '0', '--allow-private', site.endpoint, '--model-base-url', model.baseUrl];
      server = await serve(flags, { env: { ANTHROPIC_API_KEY: 'operator-key' } });
    });
    afterAll(() => Promise.all([site.close(), model.close()]));

    test('run attaches to it, and does a task in plain language with the key in its environment', async () => {
      const cwd = scratchFolder();
      const run = await runCli(['run', 'Add one', '--url', site.endpoint, '--data-dir', server.dataDir, '--out', '.'], {
        cwd,
      });
      expect(run.code, run.stderr).toBe(0);
      expect(run.stdout).toContain('Counted to \uFFFD[31mone.');
      expect(run.stderr).toContain(`Watch: ${server.url}/live/`);
      expect(model.requests.at(-1)).toMatchObject({ provider: 'anthropic', page: expect.stringContaining('Count: 1') });
      expect(readFileSync(join(cwd, 'playbook.yaml'), 'utf8')).toContain('Add one');
    });

    test('run reads .env, a playbook and secrets as Windows saves them', async () => {
      const cwd = scratchFolder();
      const save = (name, lines, encoding) =>
        writeFileSync(join(cwd, name), `\uFEFF${lines.join('\r\n')}\r\n`, encoding);
      save('.env', [`AGENT_COMPUTER_SERVER = ${server.url} `, `AGENT_COMPUTER_API_KEY="${server.apiKey}"`], 'utf16le');
      save('secrets.yaml', ['PIN:', '  value: 004217']);
      save('job.yaml', [
        '- {type: type, target: {role: textbox, name: Note}, text: "{{word}} {{PIN}}"}',
        '- {type: extract, name: echo, after: "Echo:"}',
      ]);
      const args = ['run', '--playbook', 'job.yaml', '--param', 'word=a=b', '--secrets-file', 'secrets.yaml', '--json'];
      const run = await runCli([...args, '--url', site.url], { cwd });
      expect(JSON.parse(run.stdout), run.stderr).toMatchObject({
        verified: true,
        result: { output: { echo: 'a=b {{PIN}}' } },
      });
    });

    test('Ctrl+C stops the session of run, which still prints its receipt', async () => {
      const cwd = scratchFolder();
      writeFileSync(join(cwd, 'job.json'), '[{"type": "wait", "ms": 60000}]');
      const run = spawnCli(['run', '--playbook', 'job.json', '--data-dir', server.dataDir, '--json'], { cwd });
      await expect.poll(() => run.output.stderr).toContain('live');
      run.child.kill('SIGINT');
      const { code, stdout } = await run.finished;
      expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 130, endReason: 'stopped', verified: true });
    });

    test('a shell drives a session, with exit codes that tell failures apart', async () => {
      const cwd = scratchFolder();
      const sessions = (...args) => runCli(['sessions', ...args, '--data-dir', server.dataDir], { cwd });
      const id = (await sessions('start', '--url', site.url)).stdout.trim();
      const watching = spawnCli(['sessions', 'watch', id, '--json', '--data-dir', server.dataDir]);
      expect((await sessions('list', '--status', 'live')).stdout).toContain(id);
      expect(JSON.parse((await sessions('observe', id, '--json')).stdout).title).toBe('Counter');
      expect((await sessions('do', id, 'click', 'role=button', 'name=Add one')).stdout).toContain('Count: 1');
      const missed = await sessions('do', id, 'click', 'ref=e999', '--json');
      expect({ code: missed.code, ...JSON.parse(missed.stdout) }).toMatchObject({ code: 1, error: 'action_failed' });
      expect((await sessions('do', id, 'click')).code).toBe(2);
      expect((await sessions('dance')).code).toBe(2);
      expect(readFileSync(join(cwd, (await sessions('screenshot', id)).stdout.trim())).toString('hex', 0, 2)).toBe(
        'ffd8',
      );
      await server.api.put(`/api/sessions/${id}/files/.env`, 'planted');
      expect((await sessions('files', id, '--out', '.')).stdout.trim()).toBe('_env');
      expect((await sessions('stop', id)).stdout).toContain('Stopped by the hirer');

      const { events, receipt } = JSON.parse((await sessions('receipt', id, '--bundle')).stdout);
      const watched = await watching.finished;
      expect(
        watched.stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
      ).toEqual(events);
      expect({ code: watched.code, id: receipt.sessionId }).toEqual({ code: 0, id });
    });

    test('keys prints the key and a new sign-in link', async () => {
      const keys = async (name) => (await runCli(['keys', name, '--data-dir', server.dataDir])).stdout.trim();
      expect(await keys('show')).toBe(server.apiKey);
      expect((await fetch(await keys('sign-in'), { redirect: 'manual' })).headers.has('set-cookie')).toBe(true);
    });

    test('what keeps a server from starting gets one sentence that says what to do', async () => {
      expectOneSentence(
        await runCli(['serve', '--port', '0', '--data-dir', server.dataDir]),
        'is in use by process',
        4,
      );
      expectOneSentence(await runCli(['serve', '--port', new URL(server.url).port]), 'choose another with --port');
      expectOneSentence(await runCli(['serve', '--port', '0', '--chromium', '/no/such/browser']), 'doctor --fix');
      expectOneSentence(
        await runCli(['serve'], { env: { AGENT_COMPUTER_PRICE: 'cheap' } }),
        'AGENT_COMPUTER_PRICE must be',
      );
      expectOneSentence(await runCli(['node', '--price', 'cheap']), '--price must be');
      expectOneSentence(await runCli(['serve', '--allow-private', 'intranet']), 'HOST:PORT');
      expectOneSentence(await runCli(['run', '--playbook', 'missing.yaml']), 'no such file', 2);
    });
  });
});
