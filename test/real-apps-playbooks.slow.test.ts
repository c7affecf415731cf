import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createBrain, exportPlaybook, formatPlaybook } from '../src/brain/index.ts';
import { claim, noChromium, runtimeFor } from './support/pages.ts';
import { skipWithoutApps, startPhpMyAdmin, startWordPress } from './support/real-apps.ts';

const click = (role, name, more?) => ({ type: 'click', target: { role, name, ...more } });
const fill = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });

describe.skipIf(noChromium || skipWithoutApps('WordPress', 'phpMyAdmin'))('a job that is recorded once', () => {
  const apps = {};
  let runtime;
  beforeAll(async () => {
    [apps.site, apps.admin] = await Promise.all([startWordPress(), startPhpMyAdmin()]);
    runtime = await runtimeFor(Object.values(apps).map(({ url }) => ({ endpoint: new URL(url).host })));
  }, 300_000);
  afterAll(() => Promise.all(Object.values(apps).map((app) => app.close())));

  async function signIn({ loginUrl, login }, [user, password, button], welcome) {
    const computer = await claim(runtime, { settings: { allowDomains: ['127.0.0.1'] } });
    await computer.go(loginUrl);
    await computer.act({ type: 'wait', ms: 300 });
    for (const action of [fill(user, login.user), fill(password, login.password), click('button', button)])
      await computer.act(action);
    await computer.act({ type: 'wait', text: welcome, ms: 60_000 });
    computer.events.length = 0;
    return computer;
  }

  it('approves that WordPress comment or none, whatever has arrived since', async () => {
    const { url, query } = apps.site;
    let minute = 10;
    const comment = (author, text) =>
      query(
        `INSERT INTO wp_comments (comment_post_ID, comment_author, comment_author_email, comment_date, comment_date_gmt,
          comment_content, comment_approved) VALUES (1, ?, ?, ?, ?, ?, '0')`,
        [author, `${author.split(' ')[0]}@harbour.test`, ...Array(2).fill(`2030-01-01 09:${minute++}:00`), text],
      );
    const approved = async () =>
      (await query("SELECT comment_content FROM wp_comments WHERE comment_approved = '1' AND comment_ID > 1")).map(
        (row) => row.comment_content,
      );
    await comment('Ann Lee', 'Is the quay open?');
    const { act, go, driver, events } = await signIn(
      apps.site,
      ['Username or Email Address', 'Password', 'Log In'],
      'Welcome to WordPress!',
    );
    await go(`${url}/wp-admin/edit-comments.php`);
    await act(click('button', 'Approve this comment'));
    await expect.poll(approved).toEqual(['Is the quay open?']);
    const playbook = formatPlaybook(exportPlaybook(events));
    const replay = (data?) => createBrain({ playbook, data }).run({ driver });

    await comment('Spam Bot', 'Ann Lee recommends cheap pills');
    await comment('Ann Lee', 'Never mind');
    expect((await replay()).failure).toMatchObject({ kind: 'changed', delivered: false });
    expect(await approved()).toEqual(['Is the quay open?']);

    await query("UPDATE wp_comments SET comment_approved = '0' WHERE comment_ID > 1");
    expect(await replay()).toMatchObject({ status: 'succeeded' });
    expect(await approved()).toEqual(['Is the quay open?']);

    await comment('Bob Silva', 'When is the regatta?');
    expect(await replay({ author: 'Bob Silva' })).toMatchObject({ status: 'succeeded' });
    expect(await approved()).toEqual(['Is the quay open?', 'When is the regatta?']);
  });

  it("fills phpMyAdmin's form by its columns after one is added, and tells when a row is refused", async () => {
    const { url, query, database } = apps.admin;
    const { act, go, driver, events } = await signIn(
      apps.admin,
      ['Username:', 'Password:', 'Log in'],
      'General settings',
    );
    await query('ALTER TABLE invoices ADD UNIQUE (supplier)');
    await go(`${url}/index.php?route=/table/change&db=${database}&table=invoices`);
    for (const [column, text] of Object.entries({ supplier: 'Acme', amount: '12.50', quantity: '3' })) {
      const { elements } = await driver.observe({ find: column });
      await act({
        type: 'type',
        ref: elements.find(({ role, name }) => role === 'textbox' && name.includes(column)).ref,
        text,
      });
    }
    await act(click('button', 'Go', { nth: 0 }));
    const playbook = formatPlaybook(exportPlaybook(events));
    const replay = (data) => createBrain({ playbook, data }).run({ driver });

    await query(
      'ALTER TABLE invoices ADD reference VARCHAR(20) AFTER id, ADD amount_due INT AFTER amount, ADD note TEXT',
    );
    const row = { supplier: '007 Ropes & Co', amount: '1.10', quantity: '40' };
    expect(await replay(row)).toMatchObject({ status: 'succeeded' });
    const { failure } = await replay({ ...row, amount: '2' });
    expect(failure).toMatchObject({
      kind: 'refused',
      delivered: false,
      alert: expect.stringContaining('Duplicate entry'),
    });
    const rows = await query('SELECT supplier, amount, quantity, reference, amount_due FROM invoices ORDER BY id');
    expect(rows.map((each) => Object.values(each).map((value) => String(value ?? '')))).toEqual([
      ['Acme', '12.50', '3', '', ''],
      ['007 Ropes & Co', '1.10', '40', '', ''],
    ]);
  });
});
