import { beforeAll, describe, expect, it } from 'vitest';
import { ANY_ROLE } from '../src/protocol/action.ts';
import { claimDesktop, contentOf, skipWithoutDesktop } from './support/desktops.ts';
import { freePort } from './support/loopback.ts';
import { openSite, refusal, runtimeFor } from './support/pages.ts';

const NOTHING = /^Nothing changed/;
const target = (role, name, more?) => ({ target: { role, name, ...more } });

/** Prints the name and text of each file that any input is given. */
const SHOW_FILES = `<p id=got></p><script>onchange = async ({ target }) => {
  const files = await Promise.all([...target.files].map(async (file) => file.name + '=' + (await file.text())));
  got.textContent = 'Got ' + files.join(' & ') + '.';
}</script>`;

describe.skipIf(skipWithoutDesktop())("a desktop's browser", () => {
  let site;
  let closedSite;
  let deadEndpoint;
  let desktop;
  const open = (html) => desktop.go(site.add(html));
  const shows = (text) => desktop.seen({ type: 'wait', text });
  const noteOf = async (action) => (await desktop.act(action)).note ?? '';
  const fails = (action, message, code = 'action_failed') =>
    expect(desktop.act(action)).rejects.toMatchObject(refusal(code, message));

  beforeAll(async () => {
    [site, closedSite] = await Promise.all([openSite(), openSite()]);
    deadEndpoint = `127.0.0.1:${await freePort()}`;
    desktop = await claimDesktop(await runtimeFor([site, { endpoint: deadEndpoint }]), {
      secrets: { KEY: { value: 'zebra-lantern-8203' } },
    });
    const files = { 'a.txt': 'one', 'a.txt.bak': 'old', 'b ü#%.csv': 'two', 'sub/c.txt': 'three' };
    for (const [name, text] of Object.entries(files)) await desktop.driver.writeFile(name, Buffer.from(text));
  });

  describe('choosing files', () => {
    const FIELD = `Behind <input type=file aria-label=Report>${SHOW_FILES}`;
    const field = target('button', 'Report');

    it('describes the chooser and not the page behind it, and takes a typed name', async () => {
      await open(FIELD);
      const { text, url } = await desktop.seen({ type: 'click', ...field });
      for (const part of ['Window: Open File', 'cell "a.txt"', 'button "Cancel"']) expect(text).toContain(part);
      expect([url, text.includes('Behind')]).toEqual(['', false]);
      await fails({ type: 'navigate', url: site.url }, /waiting for its file chooser/);
      expect((await desktop.fill('Name:', 'b.txt\n')).text).toContain('There is no file "b.txt".');
      await desktop.act({ type: 'type', text: 'a.txt\n' });
      await shows('Got a.txt=one.');
    });

    it('takes a file that is clicked, and can be cancelled', async () => {
      await open(FIELD);
      await desktop.act({ type: 'click', ...field });
      expect((await desktop.click('button', 'Cancel')).text).toContain('No file chosen');
      await desktop.act({ type: 'click', ...field });
      await desktop.click('cell', 'b ü#%.csv');
      await desktop.click('button', 'Open');
      await shows('Got b ü#%.csv=two.');
      await open(FIELD);
      await desktop.act({ type: 'click', ...field });
      for (const name of ['sub', 'c.txt']) await desktop.act({ type: 'click', ...target('cell', name), count: 2 });
      await shows('Got c.txt=three.');
    });

    it('uploads in one action, also several files through a scripted button', async () => {
      await open(`<input id=many type=file multiple hidden><button onclick="many.click()">Add</button>${SHOW_FILES}`);
      const files = ['b ü#%.csv', 'sub/c.txt'];
      const { tabs } = await desktop.seen({ type: 'upload', ...target('button', 'Add'), files });
      expect(tabs).toHaveLength(1);
      await shows('Got b ü#%.csv=two & c.txt=three.');
    });

    it('says why an upload cannot be done, and answers a chooser that is open', async () => {
      await open(`<button>Inert</button>${FIELD}`);
      await fails({ type: 'upload', ...field, files: ['a.txt', 'sub'] }, /no file named "sub"/);
      await fails({ type: 'upload', files: ['a.txt'] }, /No file chooser is open/);
      await fails({ type: 'upload', ...target('button', 'Inert'), files: ['a.txt'] }, /opened no file chooser/);
      await fails({ type: 'upload', ...field, files: ['a.txt', 'sub/c.txt'] }, /one file at a time/);
      expect(await desktop.text()).toContain('Window: Open File');
      await desktop.act({ type: 'upload', files: ['sub/c.txt'] });
      await shows('Got c.txt=three.');
    });

    it('finds a file field by its label whatever it holds, and no other button by a part of its name', async () => {
      await open(`<label>Step 1: Photo <input type=file></label><button>Delete: all</button>
        <input type=button value="Delete: some">${SHOW_FILES}`);
      for (const name of ['sub/c.txt', 'a.txt']) {
        await desktop.act({ type: 'upload', ...target('button', 'Step 1: Photo'), files: [name] });
      }
      await shows('Got a.txt=one.');
      await fails({ type: 'click', ...target('button', 'Delete') }, /has no button "Delete"/);
    });

    it('saves under a typed name', async () => {
      await open(`<button onclick="showSaveFilePicker({ suggestedName: 'draft.txt' }).then(async (file) => {
        const writer = await file.createWritable(); await writer.write('kept'); await writer.close();
        textContent = 'Written' })">Export</button>`);
      expect((await desktop.click('button', 'Export')).text).toContain('value="draft.txt"');
      await fails({ type: 'upload', files: ['a.txt'] }, /a name to save as/);
      // A column of the list is called Name too.
      await desktop.act({ type: 'type', ...target(ANY_ROLE, 'Name'), text: 'final.txt\n' });
      await shows('Written');
      await expect.poll(() => contentOf(desktop.files, 'final.txt').then(String)).toBe('kept');
    });
  });

  describe('typing', () => {
    const typing = (name, text) => ({ type: 'type', ...target('textbox', name), text });
    const FORM = `<form onsubmit="log.append(' ' + [...new FormData(this).values()].join('') + '.'); return false">
      <p id=log>Sent</p><button>Send</button>`;

    it('fails before the Enter if a field cuts or changes the text', async () => {
      await open(`${FORM}<input aria-label=Code name=code maxlength=4><input aria-label=Amount type=number>
        <input aria-label=Pin type=password maxlength=4>`);
      await fails(typing('Code', '123456\n'), /"Code" kept only a part/);
      await fails(typing('Amount', '1,5'), /"Amount" kept only a part/);
      await fails(typing('Pin', '123456'), /"Pin" kept only a part/);
      await desktop.act(typing('Pin', '1234'));
      await desktop.act(typing('Code', '42\n'));
      await shows('Sent 42.');
    });

    it('shows no part of a secret that was cut short', async () => {
      await open('<input aria-label=Key maxlength=9>');
      const error = await desktop.act(typing('Key', '{{KEY}}')).catch((thrown) => thrown);
      expect(error.message).toMatch(/kept only a part/);
      await expect.poll(async () => error.message + (await desktop.text())).not.toContain('zebra');
    });

    it('accepts a mask, a split code, a rich editor and a completed address', async () => {
      const page = site.add(`<input aria-label=Phone oninput="value = value.replace(/^(\\d{3})(\\d)/, '($1) $2')">
        <p oninput="event.target.nextSibling?.focus()"><input aria-label=Code maxlength=1><input maxlength=1></p>
        <div contenteditable role=textbox aria-label=Story><p>Old</p></div>`);
      await desktop.go(`${page}?longer`);
      expect(await noteOf(typing('Phone', '2025550147'))).toMatch(/its own format/);
      await desktop.act(typing('Code', '12'));
      await desktop.act(typing('Story', 'one\ntwo'));
      expect((await desktop.seen(typing('Address and search bar', `${page}?lo\n`))).url).toBe(`${page}?lo`);
    });
  });

  describe('aiming', () => {
    it('opens the chooser of a huge transparent input that is clipped to a small button', async () => {
      await open(`<div style="position: relative; overflow: hidden; width: 90px; height: 24px; margin-left: 700px">
        Select<input type=file aria-label=Huge style="position: absolute; right: 0; top: 0; font-size: 118px; opacity: 0">
        </div>`);
      expect((await desktop.click('button', 'Huge: No file chosen')).title).toBe('Open File');
      await desktop.click('button', 'Cancel');
    });

    it('clicks a link that wraps and the free part of a button, and refuses one that is covered', async () => {
      await open(`<body onclick="log.append(' ' + event.target.id + '.')"><p id=log>Hit</p>
        <p style="width: 30ch; font-family: monospace">aaaaaaaaaaaaaaaaaaaaaaaaa <a id=wrapped href=#>far end</a> bbb</p>
        <div style="position: relative"><button id=half style="width: 300px">Half</button>
        <button style="width: 99px">Under</button>
        <div style="position: absolute; inset: 0 0 0 100px; background: red">Banner</div></div>`);
      await desktop.click('link', 'far end');
      expect((await desktop.click('button', 'Half')).text).toContain('Hit wrapped. half.');
      await fails({ type: 'click', ...target('button', 'Under') }, /covered by "Banner"/);
    });

    it('scrolls a button out from under a bar that sticks to the edge', async () => {
      await open(`<button style="margin: calc(100vh - 50px) 0 100vh" onclick="textContent = 'Reached'">Low</button>
        <div style="position: fixed; inset: auto 0 0; height: 80px; background: red">Bar</div>`);
      expect((await desktop.click('button', 'Low')).text).toContain('Reached');
    });

    it('holds modifiers for one click', async () => {
      await open(`<button onclick="log.append(' ' + [event.shiftKey, event.ctrlKey, event.altKey, event.metaKey]
        .map(Number).join(''))">Pick</button><p id=log>Held</p>`);
      for (const modifiers of [['Shift', 'Control'], ['Alt'], ['Meta'], undefined]) {
        await desktop.act({ type: 'click', ...target('button', 'Pick'), modifiers });
      }
      await shows('Held 1100 0010 0001 0000');
    });
  });

  describe('loading', () => {
    const redirect = (location) => site.add((_, response) => response.writeHead(302, { location }).end());
    const secure = (url) => url.replace('http:', 'https:');

    it('fails when no connection is made, also after a redirect and on a reload', async () => {
      const dead = `http://${deadEndpoint}/a?b#c`;
      for (const url of [secure(dead), redirect(secure(dead)), redirect(dead), dead]) {
        await fails({ type: 'navigate', url }, `No connection could be made to ${deadEndpoint}`);
      }
      await fails({ type: 'navigate', url: dead }, /No connection/);
      await fails({ type: 'reload' }, /No connection/);
      for (const url of [secure(site.url), secure(site.url)]) await fails({ type: 'navigate', url }, /No secure/);
    });

    it('fails when the proxy denies the address, also after a redirect', async () => {
      for (const url of [closedSite.url, redirect(closedSite.url), redirect(secure(closedSite.url))]) {
        await fails({ type: 'navigate', url }, /./, 'egress_denied');
      }
      expect(closedSite.connections()).toBe(0);
    });

    it('fails for a name that cannot be found', async () => {
      // The desktop's browser is told never to look up or proxy a name that ends in .invalid.
      await fails({ type: 'navigate', url: 'http://missing.invalid/' }, /missing\.invalid could not be loaded/);
    });

    it("takes a site's own error page, an empty error and a download as answers", async () => {
      expect((await desktop.go(`${site.url}/none`)).text).toContain('Not found');
      expect((await open((_, response) => response.writeHead(500).end())).text).toContain('HTTP ERROR 500');
      await fails({ type: 'navigate', url: `http://${deadEndpoint}/` }, /No connection/);
      await open((_, response) => response.writeHead(204).end());
      const file = (_, response) => response.setHeader('content-disposition', 'attachment; filename=d.txt').end('d');
      await open(file);
      await expect.poll(() => contentOf(desktop.files, 'd.txt').then(String)).toBe('d');
    });

    it('fails while a site has not answered, and lets the page come later', async () => {
      await open('Old');
      let waiting;
      await fails({ type: 'navigate', url: site.add((_, response) => (waiting = response)) }, /has not answered/);
      waiting.end('Here at last');
      await shows('Here at last');
    });

    it('fails while the old page asks whether to leave, and notes a link that does not load', async () => {
      await open(`<button onclick="onbeforeunload = (event) => event.preventDefault()">Edit</button>`);
      await desktop.click('button', 'Edit');
      await fails(
        { type: 'navigate', url: site.add(`<a href="http://${deadEndpoint}/">Dead</a>`) },
        /whether to leave/,
      );
      await desktop.click('button', 'Leave');
      expect(await noteOf({ type: 'click', ...target('link', 'Dead') })).toMatch(/did not load\. No connection/);
    });
  });

  describe('effects', () => {
    it('says when nothing changed, and only then', async () => {
      await open(`<button>Dead</button> <button onclick="fetch('/saved')">Quiet</button>
        <button onclick="setTimeout(() => (textContent = 'Done'), 300)">Late</button> <input aria-label=Name value=Ann>`);
      expect(await noteOf({ type: 'click', ...target('button', 'Dead') })).toMatch(NOTHING);
      expect(await noteOf({ type: 'scroll', dy: 300 })).toMatch(NOTHING);
      expect(await noteOf({ type: 'hover', ...target('button', 'Quiet') })).toMatch(NOTHING);
      for (const action of [
        { type: 'click', ...target('button', 'Quiet') },
        { type: 'click', ...target('button', 'Late') },
        { type: 'click', ...target('textbox', 'Name') },
        { type: 'press', keys: 'Control+A' },
        { type: 'type', text: 'Bob' },
      ]) {
        expect(await noteOf(action), JSON.stringify(action)).toBe('');
      }
      expect(await desktop.text()).not.toMatch(/memory usage/i);
    });

    it('says so of a key that draws nothing', async () => {
      // Any drawing may be a key's effect, and a browser repaints by itself, so this desktop has none.
      const bare = await claimDesktop(await runtimeFor([]));
      await bare.launch('terminal');
      expect((await bare.act({ type: 'press', keys: 'Shift' })).note).toMatch(NOTHING);
    });

    it('fails a tick that did not take', async () => {
      await open(`<label><input type=checkbox>Plain</label>
        <label><input type=checkbox style="position: absolute; opacity: 0"><span style="position: relative">▢ Styled</span></label>
        <label><input type=checkbox onclick="return false">Cancelled</label>
        <label><input type=checkbox onclick="setTimeout(() => (checked = false), 50)">Undone</label>
        <label onchange="innerHTML += ''"><input type=checkbox>Redrawn</label>
        <label><input type=radio checked>Chosen</label> <button role=switch aria-checked=true>Stuck</button>`);
      await desktop.click('checkbox', 'Plain');
      const { text } = await desktop.click('checkbox', '▢ Styled');
      for (const name of ['Plain', '▢ Styled']) expect(text).toContain(`"${name}" (checked`);
      for (const name of ['Cancelled', 'Undone', 'Redrawn']) {
        await fails({ type: 'click', ...target('checkbox', name) }, /still unchecked/);
      }
      await fails({ type: 'click', ...target('switch', 'Stuck') }, /still checked/);
      expect(await noteOf({ type: 'click', ...target('radio', 'Chosen') })).toMatch(NOTHING);
    });
  });
});
