import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { listen } from './loopback.ts';

export const CELL = 40;

const REPORT = `<!doctype html><meta charset="utf-8"><style>body { margin: 0 } .at { position: absolute; left: 0; width: 300px; height: 40px }</style>
  <script>let n = 0; const tell = (name, value) => fetch('/tell', { method: 'POST', body: JSON.stringify([name, value, ++n]) })</script>`;

/** Each control is 300 by 40 at the left edge, and its `top` is where a test clicks. */
const PAGES = {
  '/colours': `<title>Colours</title><body style="background: #f00">
    <button onclick="document.body.style.background = '#0f0'">Green</button>
    <button onclick="document.body.style.background = '#00f'">Blue</button>
    <button onclick="document.body.style.background = '#f00'">Red</button>`,
  '/date': `<title>Date</title><body style="background: #f00"><input type="date" aria-label="Day" value="2030-01-01"
    style="position: absolute; left: 560px; top: 400px; width: 240px; height: 30px; box-sizing: border-box" onchange="tell('date', this.value)">`,
  '/leaf': '<title>Leaf</title><body style="background: rgb(32, 192, 64)">',
  '/grid': `<title>Grid</title><body style="height: 5000px; background: repeating-conic-gradient(#ccc 0 25%, #fff 0 50%) 0 0 / 80px 80px">
    <script>
      const cell = (at) => [Math.floor(at.clientX / ${CELL}), Math.floor(at.clientY / ${CELL})];
      for (const name of ['click', 'dblclick', 'contextmenu', 'mouseup']) addEventListener(name, (event) => tell(name, cell(event)));
      addEventListener('touchstart', (event) => tell('touch', cell(event.touches[0])));
      onscroll = () => tell('scroll', scrollY);
    </script>`,
  '/form': `<title>Sign in</title>
    <input class="at" style="top: 0" aria-label="Note" oninput="tell('note', this.value)">
    <form onsubmit="tell('password', this[0].value); return false"><input class="at" style="top: 50px" type="password" aria-label="Password"></form>
    <button class="at" style="top: 100px" onclick="tell('prompt', prompt('Your <b>name</b>?', 'Ada'))">Ask</button>
    <input class="at" style="top: 150px" type="file" onchange="fetch('/upload', { method: 'POST', body: this.files[0] })">
    <a class="at" style="top: 200px" href="/colours" target="_blank">Colours</a>
    <select class="at" style="top: 250px" onchange="tell('size', this.value)"><option>One<option>Two<option>Three</select>
    <button class="at" style="top: 290px; height: 200px" onclick="tell('under', true)">Under the list</button>`,
};

/** Pages for the computer to visit. What happens on them arrives in `told`. */
export async function startReportingSite() {
  const told = {};
  const order = {};
  const site = await listen(async (request, response) => {
    const body = await buffer(request);
    if (request.url === '/upload') told.upload = createHash('sha256').update(body).digest('hex');
    if (request.url === '/tell') {
      const [name, value, n] = JSON.parse(body);
      // Reports can overtake one another.
      if (!(order[name] > n)) [told[name], order[name]] = [value, n];
    }
    response.setHeader('content-type', 'text/html').end(REPORT + (PAGES[request.url] ?? ''));
  });
  function forget() {
    for (const record of [told, order]) for (const name of Object.keys(record)) delete record[name];
  }
  return { ...site, told, forget };
}

/** Somebody else's site, with a strict policy. `publish` puts up a page that may reach only the given server. */
export async function startHostSite() {
  const pages = [];
  const site = await listen(({ url }, response) => {
    const page = pages[url.slice(1)];
    if (!page) return response.writeHead(204).end();
    const { server, body } = page;
    const policy = [
      "default-src 'none'",
      `script-src ${server}`,
      `connect-src ${server} ${server.replace('http', 'ws')}`,
      `media-src ${server} blob:`,
      `frame-src ${server}`,
      "require-trusted-types-for 'script'",
    ];
    response.writeHead(200, { 'content-type': 'text/html', 'content-security-policy': policy.join('; ') });
    response.end(`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
      <title>Host</title><main>${body}</main>`);
  });
  return { ...site, publish: (server, body) => `${site.url}/${pages.push({ server, body }) - 1}` };
}
