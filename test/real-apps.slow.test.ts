import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encode } from 'jpeg-js';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { AgentComputer } from '../src/sdk/index.ts';
import {
  skipWithoutApps,
  startDokuWiki,
  startJupyterLab,
  startPhpMyAdmin,
  startWordPress,
} from './support/real-apps.ts';
import { noBrowser, serve } from './support/server.ts';

const SLOW_PAGE_MS = 60_000;

const click = (role, name, more?) => ({ type: 'click', target: { role, name, ...more } });
const fill = (name, text, more?) => ({ type: 'type', target: { role: 'textbox', name, ...more }, text });
const go = (url) => ({ type: 'navigate', url });
const press = (keys) => ({ type: 'press', keys });
const waitFor = (text) => ({ type: 'wait', text, ms: SLOW_PAGE_MS });
const sample = (name) => readFileSync(new URL(`support/documents/${name}`, import.meta.url));

describe.skipIf(noBrowser || skipWithoutApps('WordPress', 'phpMyAdmin', 'DokuWiki', 'JupyterLab'))('real jobs', () => {
  const apps = {};
  let computer;
  beforeAll(async () => {
    const starts = { site: startWordPress, admin: startPhpMyAdmin, wiki: startDokuWiki, lab: startJupyterLab };
    for (const [name, start] of Object.entries(starts)) apps[name] = await start();
    const allowed = Object.values(apps).flatMap(({ url }) => ['--allow-private', new URL(url).host]);
    const { url, apiKey } = await serve(['--price', '0', ...allowed]);
    computer = new AgentComputer({ url, apiKey });
  }, 300_000);
  afterAll(() => Promise.all(Object.values(apps).map((app) => app.close())));

  async function hire(request = {}) {
    const session = await computer.startSession({ allowDomains: ['127.0.0.1'], ...request });
    onTestFinished(async () => {
      await session.stop();
    });
    return session;
  }

  function signInToAdmin(session) {
    const { loginUrl, login } = apps.admin;
    return session.doAll([
      go(loginUrl),
      fill('Username:', login.user),
      fill('Password:', login.password),
      click('button', 'Log in'),
      waitFor('General settings'),
    ]);
  }

  it('publishes a WordPress post with a heading, bold text and an image', async () => {
    const { url, loginUrl, login, query, uploads } = apps.site;
    const picture = encode({ width: 64, height: 48, data: Buffer.alloc(64 * 48 * 4, 120) }).data;
    const session = await hire({ files: [{ name: 'quay.jpg', content: picture }] });
    await session.doAll([
      go(loginUrl),
      fill('Username or Email Address', login.user),
      fill('Password', login.password),
      click('button', 'Log In'),
      waitFor('Welcome to WordPress!'),
      go(`${url}/wp-admin/post-new.php`),
      waitFor('Stick to the top'),
      fill('Add title', 'The quay reopens'),
      {
        ...click('button', 'Add default block'),
        type: 'type',
        text: 'Repairs are "done".\nBoats may moor at the café.',
      },
      press('Enter'),
      press('Control+B'),
      { type: 'type', text: 'Mind the paint.' },
    ]);
    for (const [block, ...actions] of [
      ['Heading', fill('Block: Heading', 'How it looks')],
      ['Image', { type: 'upload', target: { role: 'button', name: 'Upload' }, files: ['quay.jpg'] }],
    ]) {
      await session.doAll([
        click('button', 'Toggle block inserter'),
        waitFor('Preformatted'),
        click('option', block),
        ...actions,
      ]);
    }
    await session.doAll([
      waitFor('its file name is quay.jpg'),
      click('button', 'Publish'),
      waitFor('Are you ready to publish?'),
      click('button', 'Publish', { within: 'Cancel' }),
      waitFor('is now live'),
    ]);

    const posts = await query("SELECT * FROM wp_posts WHERE post_type = 'post' AND post_title = 'The quay reopens'");
    expect(posts).toMatchObject([{ post_status: 'publish' }]);
    const content = posts[0].post_content;
    expect(content.match(/^<(p|h2).*/gm)).toEqual([
      '<p>Repairs are "done".</p>',
      '<p>Boats may moor at the café.</p>',
      '<p><strong>Mind the paint.</strong></p>',
      '<h2>How it looks</h2>',
    ]);
    const [, path] = /<img src="[^"]*\/uploads\/([^"]+)"/.exec(content);
    expect(readFileSync(join(uploads, path))).toEqual(picture);
  });

  describe("phpMyAdmin's 170 orders", () => {
    const columns = ['id', 'customer', 'city', 'amount', 'note'];

    async function openOrders() {
      const session = await hire();
      await signInToAdmin(session);
      await session.doAll([go(apps.admin.ordersUrl), waitFor('170 total')]);
      const orders = await apps.admin.query('SELECT * FROM orders ORDER BY id');
      expect(orders).toHaveLength(170);
      return { session, rows: orders.map((order) => columns.map((column) => String(order[column] ?? 'NULL'))) };
    }

    async function pull(session, file) {
      await session.do({ type: 'read_rows', next: { target: { role: 'button', name: '>' } }, columns, file });
      return new TextDecoder().decode(await session.readFile(file));
    }

    it('go into a JSON file exactly', async () => {
      const { session, rows } = await openOrders();
      const records = rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])));
      expect(JSON.parse(await pull(session, 'orders.json'))).toEqual(records);
    });

    it('go into a CSV file exactly, but for the mark that keeps a formula as text', async () => {
      const { session, rows } = await openOrders();
      const quoted = (cell) => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell.replace(/^=/, "'="));
      const lines = [columns, ...rows].map((row) => `${row.map(quoted).join(',')}\n`);
      expect((await pull(session, 'orders.csv')).replaceAll('\r\n', '\n')).toBe(lines.join(''));
    });

    it('keep every cell in a plain observation', async () => {
      const { session, rows } = await openOrders();
      await session.doAll([
        { type: 'select', target: { name: 'Number of rows:', nth: 0 }, values: ['250'] },
        waitFor('Showing rows 0 - 169'),
      ]);
      let page = await session.observe();
      let text = page.text;
      while (page.next) {
        page = await session.observe({ cursor: page.next });
        text += `\n${page.text}`;
      }
      const shown = (cell) => cell.replace(/\\(?=n)|\|/g, '\\$&').replace('\n', '\\n');
      const squeezed = (line) => line.replace(/ +/g, ' ').trim();
      // Each cell can be clicked to edit it, and the first four of a row hold its controls.
      const bare = text.replace(/\[e\d+\] clickable( \(group\))?/g, '');
      const lines = bare.split('\n').map((line) => squeezed(line.split(' | ').slice(4).join(' | ')));
      for (const row of rows) expect(lines).toContain(squeezed(row.map(shown).join(' | ')));
    });
  });

  it("carries numbers from a wiki's PDF and workbook into phpMyAdmin's form", async () => {
    const { wiki, admin } = apps;
    const names = ['statement.pdf', 'libreoffice.xlsx'];
    for (const name of names) writeFileSync(join(wiki.folder, 'data/media', name), sample(name));
    const session = await hire();
    for (const name of names) await session.do(go(`${wiki.url}/lib/exe/fetch.php?media=${name}`));
    const cellsOf = async (name, words) => {
      const { text } = await session.readText(name);
      return text
        .split('\n')
        .find((line) => line.includes(words))
        .split(/\s*\|\s*|\s{2,}/);
    };
    const numberIn = (cells) => cells.find((cell) => /^[\d,]+\.\d\d$/.test(cell)).replace(',', '');
    const amount = numberIn(await cellsOf('statement.pdf', 'Office rent'));
    const quantity = String(Number(numberIn(await cellsOf('libreoffice.xlsx', 'Refund'))));

    await signInToAdmin(session);
    await session.doAll([
      go(`${admin.url}/index.php?route=/table/change&db=${admin.database}&table=invoices`),
      fill('supplier', 'Harbour & Sons', { nth: 0 }),
      fill('amount', amount, { nth: 0 }),
      fill('quantity', quantity, { nth: 0 }),
      click('button', 'Go', { nth: 0 }),
      waitFor('1 row inserted'),
    ]);
    expect(await admin.query('SELECT supplier, amount, quantity FROM invoices')).toEqual([
      { supplier: 'Harbour & Sons', amount: '1234.50', quantity: 310 },
    ]);
  });

  it('writes and runs a JupyterLab cell of indented lines', async () => {
    const { signedInUrl, readFile } = apps.lab;
    const code = [
      'import csv',
      '',
      'def count(city):',
      '    with open("orders.csv", encoding="utf-8") as file:',
      '        return sum(row["city"] == city for row in csv.DictReader(file))',
      '',
      'for city in ("Köln", "Kraków"):',
      '    print(f"{city} has {count(city)}")',
    ].join('\n');
    const session = await hire();
    await session.doAll([
      go(signedInUrl),
      waitFor('analysis.ipynb'),
      { type: 'click', target: { name: 'analysis.ipynb' }, count: 2 },
      waitFor('| Idle'),
      fill('[ ]:', code),
      press('Shift+Enter'),
      waitFor('Kraków has'),
      press('Control+S'),
    ]);
    const saved = () => {
      const [{ source, outputs }] = JSON.parse(readFile('analysis.ipynb')).cells;
      return { source: [source].flat().join(''), output: outputs.flatMap(({ text }) => text).join('') };
    };
    await expect.poll(saved).toEqual({ source: code, output: 'Köln has 19\nKraków has 18\n' });
  });
});
