import { beforeAll, describe, expect, it } from 'vitest';
import { createBrain, exportPlaybook, formatPlaybook } from '../src/brain/index.ts';
import { claim, noChromium, openSite, PERSON, runtimeFor } from './support/pages.ts';
import { instantClock } from './support/paper-driver.ts';

const click = (role, name, more?) => ({ type: 'click', target: { role, name, ...more } });
const fill = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });
const send = (what) => `fetch('/did?' + ${what}, { method: 'POST' })`;

describe.skipIf(noChromium)('an export', () => {
  let site;
  let computer;
  let render;
  beforeAll(async () => {
    site = await openSite((request, response) => {
      const { pathname, searchParams } = new URL(request.url, 'http://site');
      response
        .setHeader('content-type', 'text/html; charset=utf-8')
        .end(pathname === '/did' ? '' : render(searchParams));
    });
    computer = await claim(await runtimeFor([site]));
  });

  const takeDone = () =>
    site.requests.splice(0).flatMap((url) => (url.startsWith('/did?') ? [decodeURIComponent(url.slice(5))] : []));

  async function record(actions) {
    computer.events.length = 0;
    await computer.go(`http://${site.endpoint}/`);
    for (const action of actions) await computer.act(action);
    takeDone();
    return exportPlaybook(computer.events);
  }

  async function replay(playbook, data?) {
    const brain = createBrain({ playbook: formatPlaybook(playbook), data, clock: instantClock() });
    const { status, summary } = await brain.run({ driver: computer.driver });
    return { status, summary, done: takeDone() };
  }

  const table = (rows, cell) =>
    `<table><tr><th>Member</th><th>Boat</th><th>Action</th></tr>${rows
      .map(([id, name, boat]) => `<tr><td>${name}</td><td>${boat}</td><td>${cell(id)}</td></tr>`)
      .join('')}</table>`;
  const [ANN, BOB, OTHER_ANN] = [
    [1, 'Ann Lee', 'Tern'],
    [2, 'Bob Silva', 'Puffin'],
    [3, 'Ann Lee', 'Gannet'],
  ];

  it('follows a search through its result to a page that is titled by the record', async () => {
    let pending = 3;
    render = (query) => {
      const [name, search] = [query.get('member'), query.get('q')];
      if (name)
        return `<h1>${name}</h1><form onsubmit="${send(`'${name}:' + this.berth.value`)}; this.outerHTML = '<p>Berth of ${name} updated.</p>'; return false">
          <fieldset><legend>Mooring of ${name}</legend><label>Berth <input name="berth"></label></fieldset><button>Save</button></form>`;
      const found = search ? [search, `${search} Jones`] : [];
      return `<a href="/?all">Members (${pending++})</a><form><input name="q" aria-label="Search"></form>
        <ul>${found.map((each) => `<li><a href="/?member=${each}">${each}</a> <p>Member since 2019</p></li>`).join('')}</ul>`;
    };
    const playbook = await record([
      click('link', 'Members'),
      fill('Search', 'Ann Lee\n'),
      { type: 'wait', text: 'Ann Lee Jones' },
      click('link', 'Ann Lee'),
      fill('Berth', '12'),
      click('button', 'Save'),
    ]);
    expect(playbook.params).toEqual({ search: 'Ann Lee', berth: '12' });
    expect(await replay(playbook, { search: 'Bob Silva', berth: '007' })).toMatchObject({
      status: 'succeeded',
      done: ['Bob Silva:007'],
    });
  });

  it("ticks the recorded row and not a namesake's", async () => {
    const show = (rows) => {
      render = () => `${table(rows, (id) => `<input type="checkbox" aria-label="Select" value="${id}">`)}
        <button onclick="${send("document.querySelector(':checked').value")}; note.textContent = 'Changes saved.'">Suspend</button>
        <p id="note" role="status"></p>`;
    };
    show([ANN, BOB]);
    const playbook = await record([click('checkbox', 'Select', { nth: 0 }), click('button', 'Suspend')]);
    show([OTHER_ANN, BOB, ANN]);
    expect(await replay(playbook)).toMatchObject({ status: 'succeeded', done: ['1'] });
    show([OTHER_ANN, BOB]);
    expect(await replay(playbook)).toMatchObject({ status: 'failed', done: [] });
  });

  it.each([
    ["the browser's dialog", (id) => `if (confirm('Sure?')) remove(${id}, this)`, { type: 'dialog', accept: true }],
    ["the page's dialog", (id) => `chosen = [${id}, this]; ask.showModal()`, click('button', 'Yes, remove')],
  ])('removes another record through %s', async (_, onClick, answer) => {
    const show = (rows) => {
      render = () => `${table(rows, (id) => `<button onclick="${onClick(id)}">Remove</button>`)}
        <dialog id="ask"><h2>Remove this member?</h2><button onclick="ask.close()">Cancel</button>
        <button onclick="ask.close(); window.remove(...chosen)">Yes, remove</button></dialog>
        <script>delete Element.prototype.remove; function remove(id, button) { ${send('id')}; button.closest('tr').outerHTML = '' }</script>`;
    };
    show([ANN, BOB]);
    const playbook = await record([click('button', 'Remove', { nth: 0 }), answer]);
    show([ANN, [4, 'Cleo Novak', 'Skua'], BOB]);
    expect(await replay(playbook, { member: 'Bob Silva' })).toMatchObject({ status: 'succeeded', done: ['2'] });
  });

  it('stays anchored after a takeover, though the log then quotes none of the words around a target', async () => {
    const show = (rows) => {
      render = () => `<h1>Desk of kestrel77</h1><p role="status" id="said"></p>
        ${table(rows, (id) => `<button onclick="${send(id)}; said.textContent = 'Renewal by kestrel77 was saved'">Renew</button>`)}`;
    };
    show([ANN, BOB]);
    await computer.control.handBack(PERSON, await computer.control.takeOver(PERSON));
    const playbook = await record([click('button', 'Renew', { nth: 0 })]);
    expect(JSON.stringify(computer.events)).not.toMatch(/kestrel77|Tern/);
    show([OTHER_ANN, BOB, ANN]);
    expect(await replay(playbook)).toMatchObject({ status: 'succeeded', done: ['1'] });
  });
});
