import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { deferred } from '../src/base/waiting.ts';
import { AgentComputer, verifyReceipt } from '../src/sdk/index.ts';
import { noChains } from './support/chains.ts';
import {
  ENTER_STEPS,
  numberedRows,
  PASSWORD,
  readResults,
  SIGN_IN_STEPS,
  startEntrySite,
  toCsv,
} from './support/entry-site.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';
import { audit, button, confirm, downloadFrom, link, signIn } from './support/site.ts';

describe.skipIf(noBrowser || noChains)('batches', () => {
  let site;
  let server;
  let computer;
  let form;

  beforeAll(async () => {
    site = await startEntrySite();
    form = site.form;
    server = await serve(['--allow-private', site.endpoint, '--price', '0.01']);
    computer = new AgentComputer(server);
  });
  afterAll(() => site.close());
  beforeEach(() => {
    Object.assign(site, { entries: [], refused: new Set(), silent: new Set(), needsSignIn: false, signIns: 0, form });
    site.on = async () => {};
  });

  const start = (rows, more = {}) =>
    computer.startBatch({ playbook: ENTER_STEPS, startUrl: site.url, record: false, rows, ...more });
  const statesOf = async (batch) => (await batch.rows()).map(({ state }) => state);
  const cli = (args, cwd) =>
    runCli([...args, '--server', server.url], { cwd, env: { AGENT_COMPUTER_API_KEY: server.apiKey } });

  test('twenty short rows share one computer, and its receipt has each of them', async () => {
    const rows = numberedRows(20);
    const batch = await start({
      name: 'people.csv',
      content: `\uFEFFStaff\r\n\r\n${toCsv(rows).replaceAll(',', ';')}`,
    });
    const ended = await batch.wait();
    expect(ended).toMatchObject({ status: 'finished', outcome: 'succeeded', total: 20, name: 'people.csv' });
    expect(site.entries).toEqual(rows);
    expect(ended.sessionIds).toHaveLength(1);
    const receipt = await verifyReceipt(await computer.getSession(ended.sessionIds[0]).bundle(), await computer.jwks());
    expect(receipt.results.map(({ instructions }) => instructions[0].text)).toEqual(
      rows.map((_, at) => `Row ${at + 4}`),
    );
    const lasted = Date.parse(receipt.endedAt) - Date.parse(receipt.startedAt);
    expect(ended.minutesBilled).toBeLessThanOrEqual(Math.ceil(lasted / 60_000));
    expect(Number(ended.spentUsd)).toBe(receipt.minutesBilled / 100);
    const results = readResults(Buffer.from(await batch.results()));
    expect(results[7]).toMatchObject({ row: '11', Code: '007', outcome: 'succeeded', number: '8' });

    const other = server.as((await server.api.post('/api/keys', { scopes: ['read'] })).body.key);
    expect((await other.get(`/api/batches/${batch.id}`)).status).toBe(200);
    expect((await other.delete(`/api/batches/${batch.id}`)).status).toBe(403);
    await server.api.delete(`/api/sessions/${ended.sessionIds[0]}`);
    expect((await batch.rows())[0]).toMatchObject({ state: 'succeeded', summary: 'Its session was erased.' });
    expect((await batch.rows())[0].output).toBeUndefined();
  });

  test('a retry repeats failed rows, and unknown ones only when asked', async () => {
    site.refused.add('001');
    site.silent.add('002');
    const batch = await start(numberedRows(4));
    expect(await batch.wait()).toMatchObject({ status: 'finished', outcome: 'failed' });
    expect(await statesOf(batch)).toEqual(['succeeded', 'failed', 'unknown', 'succeeded']);
    expect((await computer.getSession((await batch.info()).sessionIds[0]).info()).outcome).toBe('failed');
    const [failed] = await batch.rows({ state: 'failed' });
    expect(failed.failure).toMatchObject({ kind: 'refused', step: 4, delivered: false });
    await expect(batch.retry({ rows: [3] })).rejects.toThrow('row 3 may have been entered');
    await expect(batch.retry({ rows: [1] })).rejects.toThrow('row 1 succeeded');

    site.refused.clear();
    site.silent.clear();
    await batch.retry();
    await batch.wait();
    expect(site.entries.map(({ code }) => code)).toEqual(['000', '002', '003', '001']);
    await expect(batch.retry()).rejects.toMatchObject({ code: 'conflict' });
    await batch.retry({ unknown: true });
    const { outcome, sessionIds } = await batch.wait();
    expect(outcome).toBe('succeeded');

    expect((await server.api.delete(`/api/batches/${batch.id}`)).status).toBe(204);
    expect((await server.api.get(`/api/batches/${batch.id}`)).status).toBe(404);
    for (const id of sessionIds) expect((await server.api.get(`/api/sessions/${id}`)).status).toBe(410);
  });

  test('computers work at once, and a cell that names a secret is typed as text', async () => {
    const bothThere = deferred();
    let waiting = 0;
    site.on = async (moment) => {
      if (moment === 'form' && ++waiting === 2) bothThere.resolve();
      await bothThere.promise;
    };
    const rows = [...numberedRows(4), { name: '{{SITE_PASSWORD}}', code: '=1+1' }];
    const batch = await start(rows, { parallel: 2, secrets: { SITE_PASSWORD: { value: PASSWORD } } });
    const { outcome, sessionIds } = await batch.wait();
    expect([outcome, sessionIds.length]).toEqual(['succeeded', 2]);
    expect(site.entries).toHaveLength(5);
    expect(site.entries).toEqual(expect.arrayContaining(rows));
    expect(readResults(Buffer.from(await batch.results()))[4].code).toBe("'=1+1");
  });

  test('a playbook signs in once for all rows, and one with no check is held to the answer of the app', async () => {
    site.needsSignIn = true;
    site.refused.add('000');
    const playbook = [...SIGN_IN_STEPS, ...ENTER_STEPS.slice(0, 3)];
    const batch = await start(numberedRows(3), { playbook, secrets: { SITE_PASSWORD: { value: PASSWORD } } });
    await batch.wait();
    expect(await statesOf(batch)).toEqual(['failed', 'succeeded', 'succeeded']);
    expect([site.signIns, site.entries]).toEqual([1, numberedRows(3).slice(1)]);
  });

  test('a stop lets a submitted row finish, and a resume does the rest', async () => {
    const [arrived, mayAnswer] = [deferred(), deferred()];
    site.on = async (moment) => {
      if (moment !== 'stored') return;
      arrived.resolve();
      await mayAnswer.promise;
    };
    const batch = await start(numberedRows(3));
    await arrived.promise;
    const { status, sessionIds } = await batch.stop();
    mayAnswer.resolve();
    expect(status).toBe('stopping');
    const instructed = await server.api.post(`/api/sessions/${sessionIds[0]}/instructions`, { instruction: 'Hello' });
    expect(instructed.status).toBe(409);
    expect(await batch.wait()).toMatchObject({ status: 'stopped', outcome: 'stopped' });
    expect(await statesOf(batch)).toEqual(['succeeded', 'waiting', 'waiting']);
    await batch.resume();
    expect((await batch.wait()).outcome).toBe('succeeded');
    expect(site.entries).toEqual(numberedRows(3));
  });

  test('a batch stops by itself when its login has expired, and when row after row finds no form', async () => {
    const playbook = [{ ...ENTER_STEPS[0], ms: 0 }, ...ENTER_STEPS.slice(1)];
    site.on = async (moment) => (site.needsSignIn ||= moment === 'confirmed');
    const signedOut = await (await start(numberedRows(4), { playbook })).wait();
    expect(signedOut).toMatchObject({ status: 'stopped', stopReason: { code: 'login_expired' } });
    expect(signedOut.counts).toMatchObject({ succeeded: 1, failed: 1, waiting: 2 });

    const secrets = { SITE_PASSWORD: { value: 'last-years-password' } };
    const byEnter = [SIGN_IN_STEPS[0], { ...SIGN_IN_STEPS[1], text: '{{SITE_PASSWORD}}\n' }];
    for (const signIn of [SIGN_IN_STEPS, byEnter]) {
      const anchored = [...signIn, { ...playbook[0], anchor: {} }, ...playbook.slice(1)];
      expect(await (await start(numberedRows(4), { playbook: anchored, secrets })).wait()).toMatchObject({
        stopReason: { code: 'login_expired' },
        counts: { failed: 1, waiting: 3 },
      });
    }

    Object.assign(site, { needsSignIn: false, form: '<p>Closed for stocktaking</p>' });
    const anchored = playbook.with(0, { ...playbook[0], anchor: {} });
    const lost = await (await start(numberedRows(12), { playbook: anchored })).wait();
    expect(lost).toMatchObject({ stopReason: { code: 'keeps_failing' }, counts: { failed: 10, waiting: 2 } });
    expect(site.entries).toHaveLength(1);
  });

  test('the command shows progress, enters nothing twice, and retries with a mended playbook', async () => {
    const cwd = scratchFolder();
    const failing = [ENTER_STEPS[0], { type: 'expect', text: 'Not there', ms: 1 }, ...ENTER_STEPS.slice(1)];
    writeFileSync(join(cwd, 'old.json'), JSON.stringify(failing));
    writeFileSync(join(cwd, 'new.json'), JSON.stringify(ENTER_STEPS));
    writeFileSync(join(cwd, 'rows.csv'), toCsv(numberedRows(2)));
    const command = ['run', '--playbook', 'old.json', '--each', 'rows.csv', '--url', site.url];
    const first = await cli(command, cwd);
    expect(first.code, first.stderr).toBe(1);
    expect(first.stderr).toMatch(/█{24} 2\/2/);
    // The second row got past the question with which the first one's form guards its text.
    expect(readResults(first.stdout).map(({ outcome, failure }) => outcome + failure)).toEqual(
      Array(2).fill('failedunconfirmed'),
    );
    const [, id] = /batches retry (\S+)/.exec(first.stderr);
    const retried = await cli(['batches', 'retry', id, '--playbook', 'new.json', '--out', 'out'], cwd);
    expect(retried.code, retried.stderr).toBe(0);
    expect(readResults(readFileSync(join(cwd, 'out/results.csv')))).toMatchObject([{ number: '1' }, { number: '2' }]);
    const again = await cli(command, cwd);
    expect([again.code, again.stderr]).toEqual([0, expect.stringContaining('add --again')]);
    expect(site.entries).toEqual(numberedRows(2));
    expect((await cli(['batches', 'list'], cwd)).stdout).toMatch(new RegExp(`${id} +finished +succeeded +2 succeeded`));
  });

  test("a model's row counts as unknown after a click, unless it says otherwise, and no cell gets it a secret", async () => {
    site.refused.add('002');
    const [name, code, save] = ENTER_STEPS.map(
      ({ type, ...input }) =>
        (text) =>
          call(type, { ...input, text }),
    );
    const giveUp = call('finish', { status: 'failed', summary: 'It did not work.' });
    const model = await startModelServer([
      ...[name('{{SITE_PASSWORD}}'), code('000'), save(), finish('Entered.')],
      ...[code('001'), save(), giveUp],
      ...[code('002'), save(), call('row_not_entered'), giveUp],
    ]);
    onTestFinished(model.close);
    const own = await serve([
      ...['--price', '0', '--allow-private', site.endpoint],
      ...['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
    ]);
    const batch = await new AgentComputer(own).startBatch({
      task: 'Enter {{name}} with the code {{code}}',
      startUrl: site.url,
      secrets: { SITE_PASSWORD: { value: PASSWORD } },
      rows: [{ Name: '{{SITE_PASSWORD}}', Code: '000' }, ...[1, 2].map((at) => ({ Name: 'Ann', Code: `00${at}` }))],
    });
    await batch.wait();
    expect(await statesOf(batch)).toEqual(['succeeded', 'unknown', 'failed']);
    expect(site.entries[0]).toEqual({ name: '{{SITE_PASSWORD}}', code: '000' });
    expect(model.requests[4].text).toContain('Enter Ann with the code 001');
    expect(model.requests[4].text).not.toContain('code 000');
  });

  test('one cap holds over all computers, and a higher one lets the rest run', async () => {
    const own = await serve(['--allow-private', site.endpoint, '--price', '0.01', '--minute-ms', '2000']);
    const request = { playbook: ENTER_STEPS, startUrl: site.url, record: false, rows: numberedRows(3), parallel: 2 };
    const waitsLong = [{ type: 'wait', text: 'Never shown', ms: 30_000 }, ...ENTER_STEPS];
    const batch = await new AgentComputer(own).startBatch({ ...request, playbook: waitsLong, maxSpendUsd: '0.03' });
    const stopped = await batch.wait();
    expect(stopped).toMatchObject({
      status: 'stopped',
      outcome: 'failed',
      stopReason: { code: 'budget' },
      minutesBilled: 3,
    });
    expect(await statesOf(batch)).toEqual(['waiting', 'waiting', 'waiting']);
    await batch.resume({ maxSpendUsd: '5', playbook: ENTER_STEPS });
    expect((await batch.wait()).outcome).toBe('succeeded');
    expect(site.entries).toHaveLength(3);
    expect((await own.api.get('/api/ledger/check')).body.ok).toBe(true);
  });

  test('the site starts a batch, retries its rows, and opens a replay where one failed', async () => {
    site.refused.add('001');
    site.silent.add('002');
    const source = JSON.stringify({
      params: { name: null, code: '999' },
      steps: [{ type: 'navigate', url: site.url }, ...ENTER_STEPS],
    });
    await server.api.put('/api/playbooks/Enter', { source });
    const page = await signIn(server, '/hire?playbook=Enter', { refusals: ['400'] });
    const choose = (text) =>
      page
        .getByLabel('File of rows')
        .setInputFiles({ name: 'people.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
    await choose('Name,Kode\nAnn,1');
    await button(page, 'Hire and run the rows').click();
    await page.getByRole('alert').getByText('"code" would keep its default').waitFor();
    await audit(page, 'batch-form');
    await choose(toCsv(numberedRows(4)));
    await button(page, 'Hire and run the rows').click();
    await button(page, 'Stop').waitFor();
    await audit(page, 'batch-running');
    await button(page, 'Retry 1 failed row').waitFor();
    await audit(page, 'batch-ended');
    const results = readResults(await downloadFrom(page, link(page, 'Download results')));
    expect(results.map(({ outcome }) => outcome)).toEqual(['succeeded', 'failed', 'unknown', 'succeeded']);

    await page
      .getByRole('link', { name: /Replay at step/ })
      .first()
      .click();
    const steps = page.getByRole('log', { name: 'Steps' }).getByRole('button');
    const rowAtMark = async () => {
      const shown = await steps.evaluateAll((all) => all.map((step) => [step.textContent, step.ariaCurrent]));
      return shown
        .slice(0, shown.findIndex(([, current]) => current) + 1)
        .findLast(([text]) => /Row \d/.test(text))?.[0];
    };
    await expect.poll(rowAtMark, { timeout: 60_000 }).toContain('Row 3');
    await audit(page, 'batch-replay');
    await page.goBack();
    site.refused.clear();
    site.silent.clear();
    await confirm(page, 'Enter again row 4');
    await page.getByText('3 succeeded, 1 failed').waitFor();
    await button(page, 'Retry 1 failed row').click();
    await page.getByText('4 of 4 rows: 4 succeeded').waitFor();
    await link(page, 'Batches').click();
    await link(page, 'people.csv').first().waitFor();
    await audit(page, 'batch-list');
  });

  test.each([
    [{ payWith: 'x402' }, 'nobody is there to sign'],
    [{ maxSpendUsd: '0.001' }, 'does not cover one minute'],
    [{ rows: [{ name: 'Ann' }] }, 'nothing gives a value for "code"'],
    [{ rows: { name: 'a.csv', text: 'name,code\nAnn,1,2' } }, 'row 2 has a value beyond'],
    [{ keepAlive: true }, 'keepAlive: is not a known field'],
    [
      { startUrl: undefined, playbook: [{ type: 'navigate', url: '{{name}}' }], secrets: { KEY: { value: PASSWORD } } },
      'nothing says which site',
    ],
  ])('%j is refused before anything is paid', async (change, message) => {
    const before = await computer.listSessions();
    await expect(start(numberedRows(1), change)).rejects.toThrow(message);
    expect(await computer.listSessions()).toEqual(before);
  });
});
