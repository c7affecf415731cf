import { createHash, randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refusal, runtimeFor, valueIn } from '../../../test/support/pages.ts';

describe.skipIf(noChromium)('uploads and downloads', () => {
  let site;
  let session;
  const click = (role, name) => session.act({ type: 'click', target: { role, name } });
  const open = (html) => session.go(site.add(html));
  const bytesOf = async (name) => buffer((await session.files.read(name)).content);

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  it('uploads 60 MB unchanged', async () => {
    const { sha256 } = await session.driver.writeFile(
      'big résumé.bin',
      Buffer.alloc(60 * 1024 * 1024, randomBytes(1021)),
    );
    const sink = site.add(async (request, response) =>
      response.end(
        createHash('sha256')
          .update(await buffer(request))
          .digest('hex'),
      ),
    );
    await open(`<input type="file" aria-label="File" onchange="fetch('${sink}', { method: 'POST', body: files[0] })
        .then((r) => r.text()).then((hash) => document.body.append('Got ' + hash))">`);
    const chosen = await session.seen({
      type: 'upload',
      target: { role: 'button', name: 'File' },
      files: ['big résumé.bin'],
    });
    expect(valueIn(chosen, 'File')).toBe('big résumé.bin');
    expect((await session.seen({ type: 'wait', text: 'Got', ms: 60_000 })).text).toContain(sha256);
  });

  it('uploads through a label, a scripted chooser, an open chooser and a drop zone', async () => {
    await session.driver.writeFile('a.txt', Buffer.from('alpha'));
    await open(`<script>
          const show = (how, [file]) => file.text().then((text) => document.body.append(how + ' ' + text + '.'));
          const pick = (how) => Object.assign(document.createElement('input'), { type: 'file', onchange() { show(how, this.files) } }).click();
        </script><label>Attach<input type="file" hidden onchange="show('label', files)"></label><button onclick="pick('scripted')">Pick</button>
        <button onclick="pick('open')">First</button><button>Inert</button>
        <div ondragover="return false" ondrop="show('dropped', event.dataTransfer.files); return false">Drop here</div>`);
    const upload = (role, name, files = ['a.txt']) => session.act({ type: 'upload', target: { role, name }, files });
    await upload('button', 'Attach');
    await upload('button', 'Pick');
    await click('button', 'First');
    await expect.poll(() => session.text()).toContain('A file chooser is open');
    await session.act({ type: 'upload', files: ['a.txt'] });
    await upload('clickable', 'Drop here');
    await expect.poll(() => session.text()).toContain('label alpha.scripted alpha.open alpha.dropped alpha.');
    await expect(upload('button', 'Inert')).rejects.toMatchObject(refusal('action_failed', /no file chooser/));
    await expect(upload('button', 'Attach', ['a.txt', 'a.txt'])).rejects.toMatchObject(
      refusal('action_failed', /one file/),
    );
    await expect(upload('button', 'Attach', ['b.txt'])).rejects.toMatchObject(
      refusal('action_failed', /no file named "b.txt"/),
    );
  });

  it('keeps downloads of every kind, and never overwrites one', async () => {
    const attachment = site.add((request, response) => {
      const body = request.headers.cookie?.includes('member=1') ? 'members only' : 'denied';
      response.writeHead(200, { 'content-disposition': 'attachment; filename="report.csv"' }).end(body);
    });
    const pdf = site.add((_, response) =>
      response.writeHead(200, { 'content-type': 'application/pdf' }).end('%PDF-1.4 tiny'),
    );
    await open(`<script>document.cookie = 'member=1'</script><a href="${attachment}">Report</a><a href="${attachment}" target="_blank">Tab</a>
        <a href="${pdf}">PDF</a><a href="data:text/plain,inline" download="data.txt">Data</a><form method="post" action="${attachment}"><button>Post</button></form>
        <button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['made'])), download: 'blob.txt' }).click()">Blob</button>`);
    expect((await click('link', 'Report')).note).toBe('Downloaded "report.csv" (12 bytes).');
    expect((await click('link', 'Tab')).observation.tabs).toHaveLength(1);
    await click('button', 'Post');
    await click('link', 'Data');
    expect((await click('button', 'Blob')).note).toContain('blob.txt');
    await click('link', 'PDF');
    expect((await session.act({ type: 'navigate', url: attachment })).note).toContain('report (4).csv');
    const names = (await session.driver.files()).map(({ name }) => name);
    for (const name of ['report.csv', 'report (2).csv', 'report (3).csv'])
      expect(String(await bytesOf(name))).toBe('members only');
    expect(String(await bytesOf('data.txt'))).toBe('inline');
    expect(String(await bytesOf('blob.txt'))).toBe('made');
    expect(String(await bytesOf(names.find((name) => name.endsWith('.pdf'))))).toBe('%PDF-1.4 tiny');
    expect(session.events.filter(({ kind }) => kind === 'download')).toHaveLength(7);
  });

  it('tells of a download that began between two actions, once', async () => {
    let letGo;
    const signal = site.add((_, response) => {
      letGo = () => response.end();
    });
    await open(`<a id="link" href="data:text/plain,late" download="late.txt">Late</a>
      <script>Object.assign(new EventSource('${signal}'), { onerror() { this.close(); link.click() } })</script>`);
    await expect.poll(() => letGo).toBeDefined();
    letGo();
    await expect.poll(() => JSON.stringify(session.events)).toContain('late.txt');
    expect((await session.act({ type: 'wait', ms: 1 })).note).toBe('Downloaded "late.txt" (4 bytes).');
    expect((await session.act({ type: 'wait', ms: 1 })).note).toBeUndefined();
  });

  it('refuses a download that is too large, and says so', async () => {
    const headers = { 'content-disposition': 'attachment; filename=huge.bin', 'content-length': 2 ** 31 };
    const huge = site.add((_, response) => response.writeHead(200, headers).write(Buffer.alloc(4096)));
    expect((await session.act({ type: 'navigate', url: huge })).note).toMatch(
      /"huge.bin" failed: a file may be at most 100 MB/,
    );
  });
});
