import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { parse } from 'yaml';
import { AgentComputer } from '../src/sdk/index.ts';
import { LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';

const click = (role, name, more?) => ({ type: 'click', target: { role, name, ...more } });
const fill = (name, value) => ({ type: 'type', target: { role: 'textbox', name }, text: value });
const MISSING = { ...click('button', 'Not there'), ms: 0 };
const html = (response, body) => response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(body);

describe.skipIf(noBrowser)('apps that answer in their own ways', () => {
  let site;
  let computer;

  beforeAll(async () => {
    site = await openSite();
    const server = await serve(['--price', '0', '--allow-private', site.endpoint]);
    computer = new AgentComputer({ url: server.url, apiKey: server.apiKey });
  });

  const resultOf = async (playbook, more?) =>
    (await computer.startSession({ playbook, record: false, ...more })).result();
  const hurried = (playbook) => ({
    ...playbook,
    steps: playbook.steps.map((step) => (step.type === 'expect' ? { ...step, ms: 300 } : step)),
  });

  async function record(startUrl, work, more?) {
    const session = await computer.startSession({ startUrl, record: false, ...more });
    await (Array.isArray(work) ? session.doAll(work) : work(session));
    const playbook = parse(await session.playbook());
    await session.stop();
    return playbook;
  }

  /** A form whose answers are all plain text with status 200. */
  function addForm(answer, label = 'Name') {
    const form = `<form method="post"><label>${label} <input name="name"></label><button>Go</button></form>`;
    return site.add(async (request, response) => {
      const name = new URLSearchParams(await text(request)).get('name');
      html(response, `${name === null ? '' : answer(name)}${form}`);
    });
  }

  it.each([
    ['names its deed', () => `${site.add('Done')}?action=like`, true],
    ['is named for a deed', () => site.add('<h1>Posts</h1>'), true, 'Upvote'],
    ['is confirmed', () => site.add('<p role="status">Your vote was saved.</p>'), true],
    ['only leads on', () => site.add('<h1>Help</h1>'), false],
  ])('a link that %s', async (_, addressOf, delivered, name = 'Next') => {
    const startUrl = site.add(`<a href="${addressOf()}">${name}</a>`);
    const written = [{ type: 'navigate', url: startUrl }, click('link', name)];
    const { steps } = await record(startUrl, [click('link', name)]);
    for (const each of [written, steps.slice(0, 2)]) {
      const { failure } = await resultOf([...each, { type: 'scroll', dy: 1 }, MISSING]);
      expect(failure).toMatchObject({ kind: 'changed', delivered });
    }
  });

  it("a record's link may act on it, unless it is named for opening", async () => {
    const other = site.add('<h1>Kunden</h1>');
    const rowOf = (name) =>
      `<tr><td>${name}</td><td><a href="${other}">Sperren</a> <a href="${other}">View</a></td></tr>`;
    const startUrl = site.add(
      `<table><tr><th>Name</th><th></th></tr>${['Ann Lee', 'Bob Ito'].map(rowOf).join('')}</table>`,
    );
    for (const name of ['Sperren', 'View']) {
      const { params, steps } = await record(startUrl, [click('link', name, { within: 'Bob Ito' })]);
      const { failure } = await resultOf({ params, steps: [...steps.slice(0, 2), { type: 'scroll', dy: 1 }, MISSING] });
      expect(failure).toMatchObject({ kind: 'changed', delivered: name === 'Sperren' });
    }
  });

  it('a message over a WebSocket is a submit, and a heartbeat is not', async () => {
    const sockets = new WebSocketServer({ server: site.server });
    onTestFinished(() => sockets.close());
    const startUrl = site.add(`<script>const socket = new WebSocket('ws://' + location.host);
      socket.onopen = () => document.body.append('Ready')</script>
      <button onclick="socket.send('{&quot;pay&quot;: 12}')">Pay</button><button onclick="socket.send('ping')">Menu</button>`);
    const after = async (name) =>
      resultOf([{ type: 'wait', text: 'Ready' }, click('button', name), { type: 'scroll', dy: 1 }, MISSING], {
        startUrl,
      });
    expect((await after('Pay')).failure).toMatchObject({ step: 4, delivered: true });
    expect((await after('Menu')).failure).toMatchObject({ step: 4, delivered: false });
  });

  it('a row with no check of its own is unknown unless the page confirms it', async () => {
    const answers = {
      Silent: '',
      Thanked: '<p>Der Kunde wurde gespeichert.</p>',
      Listed: '<ul><li>Listed</li></ul><p>The list is sorted by age.</p>',
      Barred: '<p>Customer Barred is on the blacklist.</p>',
      Denied: '<p>Der Kunde wurde nicht gespeichert.</p>',
    };
    const batch = await computer.startBatch({
      startUrl: addForm((name) => answers[name]),
      playbook: [fill('Name', '{{name}}'), click('button', 'Go'), { type: 'wait', ms: 10 }],
      rows: Object.keys(answers).map((name) => ({ name })),
      record: false,
    });
    await batch.wait();
    const states = (await batch.rows()).map(({ state }) => state);
    expect(states).toEqual(['unknown', 'succeeded', 'succeeded', 'unknown', 'unknown']);
  });

  it('silence passes only where the playbook itself allows it', async () => {
    const work = [fill('Name', 'Ann'), click('button', 'Go')];
    const quiet = await record(
      addForm(() => ''),
      work,
    );
    expect(quiet.steps.at(-1)).toEqual({ type: 'expect', accepted: true, sent: true });
    expect((await resultOf(hurried(quiet))).failure).toMatchObject({ kind: 'unconfirmed', delivered: true });
    quiet.steps.at(-1).silent = true;
    expect((await resultOf(quiet)).status).toBe('succeeded');
    const terse = hurried(
      await record(
        addForm((name) => (name === 'Eve' ? '' : '<p>Selvä</p>')),
        work,
      ),
    );
    expect((await resultOf(terse, { params: { name: 'Bob' } })).status).toBe('succeeded');
    const { failure } = await resultOf(terse, { params: { name: 'Eve' } });
    expect(failure).toMatchObject({ kind: 'unconfirmed', delivered: true });
  });

  it('a download confirms a row, and an empty cell needs no echo', async () => {
    const file = site.add((_, response) => response.writeHead(200, { 'content-disposition': 'attachment' }).end('a,b'));
    const report = site.add(
      `<form method="post" action="${file}"><label>Name <input name="name"></label><button>Go</button></form>`,
    );
    const steps = [fill('Name', '{{name}}'), click('button', 'Go')];
    const echoing = [...steps, { type: 'expect', accepted: true, text: '{{name}}' }];
    for (const [startUrl, playbook, name] of [
      [report, steps, 'Ann'],
      [addForm(() => '<p>Saved.</p>'), echoing, ''],
    ]) {
      const batch = await computer.startBatch({ startUrl, playbook, rows: [{ name, note: 'a' }], record: false });
      expect((await batch.wait()).outcome).toBe('succeeded');
    }
  });

  it.each([
    ['Finnish', 'Nimi', (name) => `Asiakas ${name} on tallennettu.`, (name) => `Asiakas ${name} on estetty.`],
    ['English', 'Name', (name) => `Customer ${name} saved.`, (name) => `Customer ${name} not saved.`],
    ['Japanese', 'お名前', () => 'ご注文を承りました。', () => 'ただいま在庫がありません。'],
  ])('an export in %s names its parameter, and tells yes from no', async (_, label, yes, no) => {
    const startUrl = addForm((name) => `<p>${name === 'Eve' ? no(name) : yes(name)}</p>`, label);
    const playbook = hurried(await record(startUrl, [fill(label, 'Ann'), click('button', 'Go')]));
    expect(playbook.params).toEqual({ [label.toLowerCase()]: 'Ann' });
    const batch = await computer.startBatch({
      playbook,
      rows: [{ [label]: 'Bob' }, { [label]: 'Eve' }],
      record: false,
    });
    await batch.wait();
    expect((await batch.rows()).map(({ state }) => state)).toEqual(['succeeded', 'unknown']);
  });

  it('an entry that the app shows without its markup is confirmed', async () => {
    const show = (entry) => entry.replace(/\*\*(.*?)\*\*/, '<b>$1</b>').replace(/\[\[(.*?)]]/, '<a href="/">$1</a>');
    const startUrl = addForm((entry) => `<p>${entry.includes('spam') ? `Blocked: ${entry}` : show(entry)}</p>`);
    const playbook = hurried(await record(startUrl, [fill('Name', 'Quay opens at nine'), click('button', 'Go')]));
    const statusOf = async (name) => (await resultOf(playbook, { params: { name } })).status;
    expect(await statusOf('Boats **cannot** leave the [[north quay]] after ten')).toBe('succeeded');
    expect(await statusOf('Buy cheap spam here today')).toBe('failed');
  });

  it('an export sets each box as it was recorded, whatever state it finds', async () => {
    let isOn = [false, false, true, false];
    const saved = [];
    const startUrl = site.add(async (request, response) => {
      if (request.method === 'POST') saved.push(await text(request));
      const box = (name, at) => `<p><input type="checkbox" id="${name}" name="${name}" ${isOn[at] ? 'checked' : ''}>
        <label for="${name}">Allow ${name}</label></p>`;
      const notice = '<p class="notice-success settings-error">Settings saved.</p>';
      html(
        response,
        `${request.method === 'POST' ? notice : ''}<form method="post">${['posts', 'pings', 'feeds'].map(box).join('')}
        <button type="button" aria-pressed="${isOn[3]}" onclick="bold.value = this.ariaPressed = this.ariaPressed !== 'true'">Bold</button>
        <input type="hidden" id="bold" name="bold" value="${isOn[3]}"><button>Save</button></form>`,
      );
    });
    const playbook = await record(startUrl, [
      click('checkbox', 'Allow posts'),
      { type: 'press', keys: 'Tab' },
      { type: 'press', keys: 'Space' },
      click('text', 'Allow feeds'),
      click('button', 'Bold'),
      click('button', 'Save'),
    ]);
    expect(playbook.steps.at(-1)).toEqual({ type: 'expect', accepted: true, sent: true, like: 'Settings saved' });
    for (isOn of [isOn, isOn.map((each) => !each)]) expect((await resultOf(playbook)).status).toBe('succeeded');
    expect(saved).toEqual(Array(3).fill('posts=on&pings=on&bold=true'));
  });

  it('a save counts although it cuts off a request in the background', async () => {
    const hanging = site.add(() => {});
    const startUrl = site.add((request, response) =>
      html(
        response,
        request.method === 'POST'
          ? '<p>Page saved.</p>'
          : `<form method="post"
        onsubmit="fetch('${hanging}', { method: 'POST' })"><button>Save</button></form>`,
      ),
    );
    const check = { type: 'expect', accepted: true, like: 'Page saved' };
    expect((await resultOf([click('button', 'Save'), check], { startUrl })).status).toBe('succeeded');
  });

  it("an approval is confirmed although a namesake's comment was approved before", async () => {
    let rows = [
      ['Ann Lee', 'Approve'],
      ['Bob Ito', 'Approve'],
    ];
    const act = site.add('');
    const startUrl = site.add((_, response) => {
      const cells = rows.map(
        ([name, verb]) => `<tr><td>${name}</td><td><button
        onclick="fetch('${act}', { method: 'POST' }).then(() => (this.textContent = 'Unapprove'))">${verb}</button></td></tr>`,
      );
      html(response, `<table><tr><th>Author</th><th>Action</th></tr>${cells.join('')}</table>`);
    });
    const playbook = await record(startUrl, [click('button', 'Approve', { within: 'Bob Ito' })]);
    expect(playbook.steps.at(-1).target.name).toBe('Unapprove');
    rows = [['Ann Lee', 'Unapprove'], ...rows];
    expect((await resultOf(playbook, { params: { author: 'Ann Lee' } })).status).toBe('succeeded');
  });

  it.skipIf(skipWithoutDesktop())("a desktop's export finds its record, or stops", async () => {
    const desktop = { tier: 'desktop', ...LOOPBACK_ONLY };
    let names = ['Ann Lee', 'Bob Ito'];
    const approved = [];
    const startUrl = site.add(async (request, response) => {
      const name = new URLSearchParams(await text(request)).get('name');
      if (name !== null) approved.push(name);
      const rows = names.map(
        (each) => `<tr><td>${each}</td><td><button name="name" value="${each}">Approve</button></td></tr>`,
      );
      html(
        response,
        `${name === null ? '' : '<p>The comment was approved.</p>'}<form method="post">
        <table><tr><th>Author</th><th>Action</th></tr>${rows.join('')}</table></form>`,
      );
    });
    const playbook = await record(startUrl, [click('button', 'Approve', { nth: 1 })], desktop);
    expect(playbook.params).toEqual({ record: 'Bob Ito' });
    expect(playbook.steps.at(-1)).toMatchObject({ type: 'expect', like: 'The comment was approved' });

    names = ['Cleo Fox', 'Bob Ito Jones', 'Ann Lee', 'Bob Ito'];
    expect((await resultOf(playbook, desktop)).status).toBe('succeeded');
    names.pop();
    expect((await resultOf(playbook, desktop)).failure).toMatchObject({ kind: 'changed', delivered: false });
    expect(approved).toEqual(['Bob Ito', 'Bob Ito']);
  });
});
