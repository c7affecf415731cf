import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { createBrain, exportPlaybook, formatPlaybook } from '../src/brain/index.ts';
import { call, finish, refIn, together } from './support/model-server.ts';
import { AGENT, claim, noChromium, openSite, PERSON, runtimeFor } from './support/pages.ts';
import { instantClock } from './support/paper-driver.ts';
import { scriptedBrain } from './support/scripted-brain.ts';

const SECRET = 'tr0ub4dor &3/é';

describe.skipIf(noChromium)('a brain in a real browser', () => {
  let site;
  let runtime;

  beforeAll(async () => {
    site = await openSite();
    runtime = await runtimeFor([site]);
  });

  async function computerAt(page, options?) {
    const session = await claim(runtime, options);
    onTestFinished(() => session.computer.close());
    if (page) await session.go(site.add(page));
    return { ...session, driver: await session.control.takeTurn(AGENT) };
  }

  it('learns once, replays with other values and no model, and repairs after a redesign', async () => {
    const orders = [];
    const done = site.add((request, response) => {
      orders.push(Object.fromEntries(new URL(request.url, site.url).searchParams));
      response.setHeader('content-type', 'text/html').end('<h1>Thanks</h1>');
    });
    let label = 'Order';
    const startUrl = site.add((_, response) =>
      response
        .setHeader('content-type', 'text/html; charset=utf-8')
        .end(`<form action="${done}"><input aria-label="Full name" name="who">
        <select aria-label="Size" name="size"><option>S<option>L</select>
        <button name="row" value="1">${label}</button><button name="row" value="2">${label}</button></form>`),
    );
    const clickSecond = ({ page }) => call('click', { ref: refIn(page, `button "${label}"`, 1) });

    const first = await computerAt(undefined);
    await first.driver.act({ type: 'navigate', url: startUrl });
    const fillIn = ({ page }) =>
      together(
        call('type', { ref: refIn(page, 'textbox "Full name"'), text: 'Ada' }),
        call('select', { ref: refIn(page, 'combobox "Size"'), values: ['L'] }),
      );
    const learner = await scriptedBrain([fillIn, clickSecond, finish('Ordered.')], { driver: first.driver });
    expect((await learner.run()).status).toBe('succeeded');
    const playbook = formatPlaybook(exportPlaybook(first.events, { startUrl }));

    const replay = createBrain({ playbook, params: { full_name: '007 Zoë' } });
    expect(await replay.run(await computerAt(undefined))).toMatchObject({ status: 'succeeded', steps: 5 });

    label = 'Buy now';
    const broken = await createBrain({ playbook, clock: instantClock() }).run(await computerAt(undefined));
    expect(broken).toMatchObject({ status: 'failed', summary: expect.stringMatching(/^Step 4 of 5 \(line \d+\)/) });

    const last = await computerAt(undefined);
    const repairer = await scriptedBrain([clickSecond, finish('Clicked.')], { driver: last.driver, playbook });
    expect(await repairer.run()).toMatchObject({ status: 'succeeded', repairs: [{ step: 4 }] });
    expect(orders).toEqual(['Ada', '007 Zoë', 'Ada'].map((who) => ({ who, size: 'L', row: '2' })));
    expect(exportPlaybook(last.events).steps.at(-2)).toMatchObject({
      target: { role: 'button', name: 'Buy now', nth: 1 },
      anchor: { of: 2 },
    });
  });

  it('reads side bars, tables, fields and the end of a long page, and waits for what is late', async () => {
    const { driver } = await computerAt(`<nav>Signed in as Ada</nav><aside>Subtotal: 1<br>Total: 2</aside>
      <main><table><tr><th>Due:<td>3 May</table><label>Code: * <input value="X-1"></label>
      ${'<p>Some filler words that make this page long enough to need several parts.</p>'.repeat(2000)}
      <p>Serial 4711</p></main><script>setTimeout(() => document.body.insertAdjacentHTML('afterbegin',
        '<button onclick="this.outerHTML = \\'<p>Late: yes</p>\\'">Later</button>'), 1500)</script>`);
    const playbook = `
      - { type: click, target: { role: button, name: Later } }
      - { type: expect, text: signed in as ada }
      - { type: extract, name: late, after: 'Late:' }
      - { type: extract, name: total, after: 'Total:' }
      - { type: extract, name: due, after: 'Due:' }
      - { type: extract, name: code, target: { role: textbox, name: Code } }
      - { type: extract, name: serial, pattern: 'Serial (\\d+)' }`;
    expect(await createBrain({ playbook }).run({ driver })).toMatchObject({
      status: 'succeeded',
      output: { late: 'yes', total: '2', due: '3 May', code: 'X-1', serial: '4711' },
    });
  });

  it("takes none of an observation's own words for the page's", async () => {
    const { driver } = await computerAt('<title>Order placed</title><p>Declined card</p><button>Delete all</button>');
    const wrong = [
      ...['Order placed', 'URL', 'Nothing', 'line matches'].map((text) => ({ text })),
      { target: { role: 'button', name: 'Delete' } },
    ];
    for (const expectation of wrong) {
      const result = await createBrain({ playbook: [{ type: 'expect', ms: 0, ...expectation }] }).run({ driver });
      expect(result.status, JSON.stringify(expectation)).toBe('failed');
    }
  });

  it('takes neither unseen text nor its own typing for proof, and fails on text that is cut short', async () => {
    const { driver } = await computerAt(`<p style="opacity:0">Order placed</p><h1 style="opacity:0">Thanks</h1>
      <input aria-label="Note"><input aria-label="Zip" maxlength="5">`);
    const typing = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });
    const expecting = (text) => ({ type: 'expect', text, ms: 0 });
    const heading = { type: 'expect', target: { role: 'heading', name: 'Thanks' }, ms: 0 };
    for (const last of [
      heading,
      ...['Order placed', 'Thanks', 'Saved fine'].map(expecting),
      typing('Zip', '1234567'),
    ]) {
      const result = await createBrain({ playbook: [typing('Note', 'Saved fine'), last] }).run({ driver });
      expect(result).toMatchObject({ status: 'failed', summary: expect.stringMatching(/^Step 2 of 2/) });
    }
  });

  it('shows the model no secret, though the page echoes it, and lets it guess none', async () => {
    const { driver, events } = await computerAt(
      `<input type="password" aria-label="Password" id="pw"><p id="echo"></p>
       <button onclick="echo.textContent = 'Got ' + pw.value + ' as ' + encodeURIComponent(pw.value)">Sign in</button>`,
      { secrets: { PASSWORD: { value: SECRET, domains: ['127.0.0.1'] } } },
    );
    const enter = (text) => call('type', { target: { role: 'textbox', name: 'Password' }, text });
    const signIn = call('click', { target: { role: 'button', name: 'Sign in' } });
    const { run, requests } = await scriptedBrain(
      [enter('guess123'), together(enter('{{PASSWORD}}'), signIn), finish('In.')],
      { driver },
    );
    const result = await run();
    expect(requests[1].news).toContain('ask_human');
    expect(requests[2].page).toContain('Got {{PASSWORD}}');
    const playbook = exportPlaybook(events);
    expect(playbook.steps.filter(({ type }) => type === 'type')).toMatchObject([{ text: '{{PASSWORD}}' }]);
    expect(JSON.stringify([requests, result, events, playbook])).not.toContain('tr0ub4dor');
  });

  it('resumes from a fresh page after a person who takes longer than the step timeout', async () => {
    const { driver, control, events } = await computerAt(`<input type="password" aria-label="Password">
      <button onclick="document.title = 'Inbox'">Sign in</button>`);
    const stepTimeoutMs = 2000;
    const { run, requests } = await scriptedBrain([call('ask_human', { reason: 'Please sign in' }), finish('In.')], {
      driver,
      stepTimeoutMs,
    });
    const running = run();
    await expect.poll(() => control.needsHuman()).toEqual({ reason: 'Please sign in' });
    const asked = Date.now();
    const fence = await control.takeOver(PERSON);
    const person = control.person(PERSON, fence);
    await person.act({ type: 'type', target: { role: 'textbox', name: 'Password' }, text: SECRET });
    await person.act({ type: 'click', target: { role: 'button', name: 'Sign in' } });
    await expect.poll(() => control.renew(PERSON, fence) && Date.now() - asked).toBeGreaterThan(stepTimeoutMs);
    await control.handBack(PERSON, fence);

    expect((await running).status).toBe('succeeded');
    expect(requests.at(-1).page).toContain('Inbox');
    expect(JSON.stringify([requests, events])).not.toContain('tr0ub4dor');
    expect(exportPlaybook(events).steps.slice(1)).toEqual([{ type: 'ask_human', reason: 'Please sign in' }]);
  });

  it('lands nothing that the model chose before a takeover', async () => {
    const { driver, control } = await computerAt(`<button onclick="document.title = 'Paid'">Pay</button>`);
    const slow = async ({ page }) => {
      await control.handBack(PERSON, await control.takeOver(PERSON));
      return call('click', { ref: refIn(page, 'button "Pay"') });
    };
    const { run, requests } = await scriptedBrain([slow, finish('Left.')], { driver });
    await run();
    expect(requests[1].news).toContain('someone else had control');
    expect((await driver.observe()).title).not.toBe('Paid');
  });

  it("does not repeat a playbook's click when a person takes over while its page loads", async () => {
    const held = [];
    const pay = site.add((_, response) => held.push(response) > 1 && response.end());
    const { driver, control } = await computerAt(`<form method="post" action="${pay}"><button>Pay</button></form>`);
    const running = createBrain({ playbook: [{ type: 'click', target: { role: 'button', name: 'Pay' } }] }).run({
      driver,
    });
    await expect.poll(() => held.length).toBe(1);
    const fence = await control.takeOver(PERSON);
    held[0].writeHead(204).end();
    await control.handBack(PERSON, fence);
    await running;
    expect(held).toHaveLength(1);
  });

  it("does a playbook's click after all when a takeover came just before it", async () => {
    const { driver, control } = await computerAt(`<title>0</title><button onclick="document.title++">Pay</button>`);
    let takeovers = 0;
    const act = async (...args) => {
      if (takeovers++ === 0) await control.handBack(PERSON, await control.takeOver(PERSON));
      return driver.act(...args);
    };
    const playbook = [{ type: 'click', target: { role: 'button', name: 'Pay' } }];
    expect((await createBrain({ playbook }).run({ driver: { ...driver, act } })).status).toBe('succeeded');
    expect((await driver.observe()).title).toBe('1');
  });

  it('finishes only once a download is complete', async () => {
    let download;
    const file = site.add((_, response) => {
      download = response.writeHead(200, { 'content-disposition': 'attachment; filename=big.bin' });
      download.write(Buffer.alloc(4096));
    });
    const { driver } = await computerAt(`<a href="${file}">Get</a>`);
    const tooSoon = () => {
      setImmediate(() => download.end(Buffer.alloc(4096)));
      return finish('Got it.');
    };
    const { run } = await scriptedBrain([call('click', { target: { role: 'link', name: 'Get' } }), tooSoon], {
      driver,
    });
    expect((await run()).artifacts).toMatchObject([{ name: 'big.bin', size: 8192 }]);
  });

  it('ends, with the reason, when the browser goes mid-run', async () => {
    const { driver, computer } = await computerAt('<p>Here</p>');
    const { run, requests } = await scriptedBrain(() => computer.close().then(() => call('reload')), { driver });
    expect(await run()).toMatchObject({ status: 'incomplete', summary: expect.stringMatching(/ended|closed/) });
    expect(requests).toHaveLength(1);
  });

  it('runs the example', async () => {
    const { stdout } = await promisify(execFile)(process.execPath, ['examples/brain.js']);
    expect(JSON.parse(stdout)).toMatchObject({ status: 'succeeded', output: { answer: 'Hello, Ada' } });
  });
});
