import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { describe, expect, onTestFinished, test } from 'vitest';
import { AgentComputer } from '../src/sdk/index.ts';
import { noChains } from './support/chains.ts';
import { runsOf } from './support/jobs.ts';
import { skipWithoutApps, startPhpMyAdmin } from './support/real-apps.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';

/** `NIGHTLY_ROWS=200` runs it at its full size, which takes minutes. */
const COUNT = Number(process.env.NIGHTLY_ROWS ?? 9);
const TIMEOUT_MS = 300_000 + COUNT * 30_000;
const SOON = { timeout: TIMEOUT_MS, interval: 250 };

const NAMES = ['007', "O'Brien & Sons", 'Müller; Żak', '山田 "太郎"', '<b>Ito</b>', '{{ADMIN_PASSWORD}}', 'C:\\ropes'];
const ROWS = Array.from({ length: COUNT }, (_, index) => [
  `${NAMES[index % NAMES.length]} ${index}`,
  ((((index + 1) * 7910) % 100_000) / 100).toFixed(2),
  String(index),
]);

const click = (role, name, more?) => ({ type: 'click', target: { role, name, ...more } });
const fill = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });

async function recordOneInvoice(computer, { loginUrl, login, url, database }) {
  const session = await computer.startSession({ startUrl: loginUrl, storedSecrets: ['ADMIN_PASSWORD'], record: false });
  await session.doAll([
    fill('Username:', login.user),
    fill('Password:', '{{ADMIN_PASSWORD}}'),
    click('button', 'Log in'),
    { type: 'wait', text: 'General settings', ms: 60_000 },
    { type: 'navigate', url: `${url}/index.php?route=/table/change&db=${database}&table=invoices` },
  ]);
  for (const [column, text] of Object.entries({ supplier: 'Acme', amount: '12.50', quantity: '3' })) {
    const { elements } = await session.observe({ find: column });
    const { ref } = elements.find(({ role, name }) => role === 'textbox' && name.includes(column));
    await session.do({ type: 'type', ref, text });
  }
  await session.doAll([click('button', 'Go', { nth: 0 }), { type: 'wait', text: '1 row inserted', ms: 60_000 }]);
  await session.stop();
  return session.id;
}

/** A cron line for one moment of the year. */
function cronAt(time) {
  const parts = [time.getUTCSeconds(), time.getUTCMinutes(), time.getUTCHours(), time.getUTCDate()];
  return [...parts, time.getUTCMonth() + 1, '*'].join(' ');
}

describe.skipIf(noBrowser || noChains || skipWithoutApps('phpMyAdmin'))('a job that was recorded on phpMyAdmin', () => {
  test('enters its rows exactly, on a schedule, through a kill and a changed form', {
    timeout: TIMEOUT_MS,
  }, async () => {
    const admin = await startPhpMyAdmin();
    onTestFinished(() => admin.close());
    const flags = ['--allow-private', new URL(admin.url).host];
    let server = await serve(flags);
    const connect = () => new AgentComputer({ url: server.url, apiKey: server.apiKey });
    async function cli(...args) {
      const { code, stdout, stderr } = await runCli([...args, '--data-dir', server.dataDir]);
      expect(code, stderr).toBe(0);
      return stdout;
    }
    const readTable = async () =>
      (await admin.query('SELECT supplier, amount, quantity FROM invoices')).map((row) =>
        Object.values(row).map(String),
      );

    await connect().storeSecret('ADMIN_PASSWORD', { value: admin.login.password, domains: ['127.0.0.1'] });
    await cli('playbooks', 'export', await recordOneInvoice(connect(), admin), '--save-as', 'invoice');
    await admin.query('DELETE FROM invoices');
    const file = join(scratchFolder(), 'invoices.csv');
    writeFileSync(file, stringify([['Supplier', 'AMOUNT', 'quantity'], ...ROWS], { bom: true, delimiter: ';' }));
    const work = ['--saved-playbook', 'invoice', '--each', file];
    await cli('jobs', 'create', 'invoices', ...work, '--record', 'off', '--max-spend', '2');
    const job = await connect()
      .getJob('invoices')
      .update({ cron: cronAt(new Date(Date.now() + 10_000)) });

    const readRun = async () => (await runsOf(server.api, job))[0];
    await expect
      .poll(async () => (await readTable()).length >= COUNT / 3 || (await readRun())?.endedAt, SOON)
      .toBeTruthy();
    const { endedAt, batchId } = await readRun();
    expect(endedAt, JSON.stringify((await connect().getBatch(batchId).rows()).slice(0, 3))).toBeNull();
    await server.stop('SIGKILL');
    await admin.query('ALTER TABLE invoices ADD reference VARCHAR(20) AFTER id, ADD amount_due INT AFTER amount');
    server = await serve(flags, { dataDir: server.dataDir });
    await expect.poll(async () => (await readRun()).endedAt, SOON).not.toBeNull();

    const [run, ...others] = await runsOf(server.api, job);
    expect([run.trigger, others]).toEqual(['cron', []]);
    const batch = connect().getBatch(run.batchId);
    const results = parse(Buffer.from(await batch.results()), { bom: true, columns: true });
    const table = await readTable();
    const isEntered = ({ Supplier }) => table.some(([supplier]) => supplier === Supplier);
    const unsure = results.filter(({ outcome }) => outcome !== 'succeeded');
    expect(results.map((row) => [row.Supplier, row.AMOUNT, row.quantity])).toEqual(ROWS);
    expect(results.filter((row) => row.outcome === 'succeeded' && !isEntered(row))).toEqual([]);
    // The kill may fall between a row's submit and its check. A person then looks, and repeats it if it is not there.
    expect([[], ['unknown']]).toContainEqual(unsure.map(({ outcome }) => outcome));
    expect(run.status).toBe(unsure.length === 0 ? 'succeeded' : 'failed');
    if (!unsure.every(isEntered)) await batch.retry({ unknown: true });

    const { sessionIds, minutesBilled } = await batch.wait();
    expect((await readTable()).sort()).toEqual(ROWS.toSorted());
    expect(await admin.query("SELECT id FROM invoices WHERE reference <> '' OR amount_due IS NOT NULL")).toEqual([]);
    for (const id of sessionIds) expect((await connect().getSession(id).receipt()).drivenBy).toBe('playbook');
    console.info(`${COUNT} rows, ${unsure.length} unknown, ${sessionIds.length} computers, ${minutesBilled} minutes`);
  });
});
