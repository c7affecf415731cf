import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { listen } from './loopback.ts';

export const PASSWORD = 'correct-horse-battery';

const FORM = `<form method=post action=/entries oninput="onbeforeunload = (event) => event.preventDefault()"
    onsubmit="onbeforeunload = null">
  <label>Name <input name=name></label> <label>Code <input name=code></label> <button>Save</button></form>`;
const SIGN_IN = `<form method=post action=/sign-in><label>User <input name=user></label>
  <label>Password <input name=password type=password></label> <button>Sign in</button></form>`;

export const ENTER_STEPS = [
  { type: 'type', target: { role: 'textbox', name: 'Name' }, text: '{{name}}' },
  { type: 'type', target: { role: 'textbox', name: 'Code' }, text: '{{code}}' },
  { type: 'click', target: { role: 'button', name: 'Save' } },
  { type: 'expect', text: 'Entry saved', ms: 1500 },
  { type: 'extract', name: 'number', after: 'Number:' },
];
export const SIGN_IN_STEPS = [
  { type: 'type', target: { role: 'textbox', name: 'User' }, text: 'clerk' },
  { type: 'type', target: { role: 'textbox', name: 'Password' }, text: '{{SITE_PASSWORD}}' },
  { type: 'click', target: { role: 'button', name: 'Sign in' } },
];

/**
 * An app that keeps every entry that it is sent, repeats included. It refuses the codes in `refused`, and keeps those
 * in `silent` without saying so. `on` is awaited at each moment of a row: `form`, `received`, `stored` and `confirmed`.
 */
export async function startEntrySite() {
  const site = {
    entries: [],
    signIns: 0,
    needsSignIn: false,
    form: FORM,
    refused: new Set(),
    silent: new Set(),
    on: async (_moment) => {},
  };
  async function answer(request, response) {
    const page = (body, status = 200) =>
      response.writeHead(status, { 'content-type': 'text/html; charset=utf-8' }).end(`<title>Entries</title>${body}`);
    const fields = Object.fromEntries(new URLSearchParams(await text(request)));
    if (request.url === '/sign-in' && fields.password === PASSWORD) {
      site.signIns++;
      return response.writeHead(303, { 'set-cookie': 'clerk=1', location: '/' }).end();
    }
    if (request.url === '/favicon.ico') return page('', 404);
    if (site.needsSignIn && !request.headers.cookie?.includes('clerk=1')) return page(SIGN_IN);
    if (request.method === 'GET') return site.on('form').then(() => page(site.form));
    if (site.refused.has(fields.code)) return page(`<p role=alert class=error>That code is not valid</p>${FORM}`, 422);
    if ((await site.on('received')) === 'drop') return response.destroy();
    const number = site.entries.push(fields);
    await site.on('stored');
    page(site.silent.has(fields.code) ? '<p>Thank you</p>' : `<p>Entry saved</p><p>Number: ${number}</p>`);
    await site.on('confirmed');
  }
  const server = await listen((request, response) => answer(request, response).catch(() => response.destroy()));
  return Object.assign(site, server);
}

export const readResults = (csv) => parse(csv, { bom: true, columns: true });

export const numberedRows = (count, prefix = '') =>
  Array.from({ length: count }, (_, at) => ({ name: `Person ${at}`, code: prefix + String(at).padStart(3, '0') }));

export const toCsv = (rows) => ['Name,Code', ...rows.map(({ name, code }) => `${name},${code}`)].join('\n');
