import { describe, expect, it, onTestFinished } from 'vitest';
import { claimDesktop, contentOf, skipWithoutDesktop } from './support/desktops.ts';
import { runtimeFor } from './support/pages.ts';
import { ORDERS, skipWithoutApps, startDokuWiki, startPhpMyAdmin } from './support/real-apps.ts';

const TOTAL = `import csv, decimal
rows = list(csv.DictReader(open("orders.csv", encoding="utf-8")))
print(len(rows), sum(decimal.Decimal(row["amount"] or 0) for row in rows), sep=",")
`;

async function signIn(start, [userField, passwordField]) {
  const app = await start();
  onTestFinished(app.close);
  const desktop = await claimDesktop(await runtimeFor([app]), { secrets: { PASSWORD: { value: app.login.password } } });
  onTestFinished(() => desktop.computer.close());
  await desktop.go(app.loginUrl);
  await desktop.fill(userField, app.login.user);
  await desktop.fill(passwordField, '{{PASSWORD}}\n');
  return { app, desktop };
}

describe.skipIf(skipWithoutDesktop() || skipWithoutApps('DokuWiki', 'phpMyAdmin'))('real apps on a desktop', () => {
  it("downloads a wiki's file, totals it in the terminal, and uploads the result through the chooser", async () => {
    const { app: wiki, desktop } = await signIn(startDokuWiki, ['Username', 'Password']);
    const { tabs } = await desktop.click('link', 'orders.csv');
    await expect
      .poll(() => contentOf(desktop.files, 'orders.csv').then(String))
      .toBe(wiki.readFile('media/orders.csv'));

    await desktop.driver.writeFile('total.py', Buffer.from(TOTAL));
    await desktop.launch('terminal');
    await desktop.run('python3 total.py > total.csv');

    await desktop.act({ type: 'tab', op: 'switch', id: tabs[0].id });
    await desktop.click('link', 'Media Manager');
    await desktop.click('link', 'Upload');
    // This is a huge transparent input, clipped to the button "Select files…".
    expect((await desktop.click('button', 'Choose Files: No file chosen')).text).toContain('cell "total.csv"');
    await desktop.fill('Name:', 'total.csv\n');
    await desktop.click('button', 'Upload');

    const cents = ORDERS.reduce((sum, { amount }) => sum + Math.round(amount * 100), 0);
    await expect.poll(() => wiki.readFile('media/total.csv')).toBe(`170,${(cents / 100).toFixed(2)}\n`);
  });

  it("reads phpMyAdmin's rows in their columns, and deletes the one that is named", async () => {
    const { app, desktop } = await signIn(startPhpMyAdmin, ['Username:', 'Password:']);
    await desktop.go(app.ordersUrl);
    const text = await desktop.text({ mode: 'text', maxChars: 20_000 });
    const shown = (value) =>
      String(value ?? 'NULL')
        .replace(/\\(?=n)|\|/g, '\\$&')
        .replace('\n', '\\n');
    for (const order of ORDERS.slice(0, 25)) {
      expect(text.replace(/ +/g, ' ')).toContain(
        `| ${Object.values(order).map(shown).join(' | ')}`.replace(/ +/g, ' ').trim(),
      );
    }

    const { id, amount } = ORDERS[20];
    await desktop.act({ type: 'click', target: { role: 'link', name: 'Delete Delete', within: amount } });
    await expect.poll(() => app.query('SELECT * FROM orders')).toEqual(ORDERS.filter((order) => order.id !== id));
  });
});
