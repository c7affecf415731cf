import { afterAll, expect } from 'vitest';
import { openFolderFiles, openRuntime, parseEndpoint, SecretVault } from '../../src/runtime/index.ts';
import { findPrograms, findWindowedPrograms, probeJail } from '../../src/runtime/sandbox/programs.ts';
import { listen } from './loopback.ts';
import { skipWithout } from './programs.ts';
import { scratchFolder } from './scratch.ts';

/** `TEST_CHROMIUM=chromium` runs the browser suites on another build. */
export const chromiumPath = process.env.TEST_CHROMIUM;
/** `TEST_WINDOWED=1` runs them on a windowed browser. */
const windowed = Boolean(process.env.TEST_WINDOWED);
export const noChromium = skipWithout('Chromium', findPrograms({ chromiumPath }).chromium);
const windowedLack = findWindowedPrograms().lack ?? (await probeJail(findPrograms()));
export const noWindowed = skipWithout('full Chromium, Xvfb and a jail', !windowedLack);

export const CALLER = { kind: 'caller', id: 'test' };
export const AGENT = { kind: 'agent', id: 'brain' };
export const PERSON = { kind: 'person', id: 'owner' };

const closers = [];

afterAll(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** A site on loopback whose pages a test adds as it goes. Under another host name, it is another site to the browser. */
export async function openSite(otherwise?, tls?) {
  const routes = new Map();
  const requests = [];
  const server = await listen((request, response) => {
    requests.push(request.url);
    const route = routes.get(new URL(request.url, 'http://site').pathname) ?? otherwise;
    if (typeof route === 'function') return route(request, response);
    response.writeHead(route === undefined ? 404 : 200, { 'content-type': 'text/html; charset=utf-8' });
    response.end(`<!doctype html>${route ?? 'Not found'}`);
  }, tls);
  closers.push(server.close);
  return {
    ...server,
    requests,
    /** Serves HTML, or a request handler, and returns its URL. */
    add(route, host = '127.0.0.1') {
      const path = `/p${routes.size}`;
      routes.set(path, route);
      return `${tls ? 'https' : 'http'}://${host}:${server.port}${path}`;
    },
  };
}

/** A runtime that may reach these servers, closed when the test file ends. */
export async function runtimeFor(servers, options = {}) {
  const policy = { allowPrivate: servers.map(({ endpoint }) => parseEndpoint(endpoint)) };
  const trustCa = servers.flatMap((server) => server.trustCa ?? []);
  const runtime = await openRuntime({ policy, trustCa, chromiumPath, warm: 0, maxSessions: 8, ...options });
  closers.push(() => runtime.close());
  return runtime;
}

/** A computer with short ways to drive it as a caller. */
export async function claim(runtime, { secrets = {}, ...options } = {}) {
  const vault = new SecretVault();
  for (const [name, secret] of Object.entries(secrets)) vault.add({ [name]: { domains: ['*'], ...secret } });
  const files = openFolderFiles(scratchFolder());
  const settings = { windowed, ...options.settings };
  const computer = await runtime.reserve().claim({ files, vault, ...options, settings });
  const events = [];
  computer.onEvent((event) => events.push(event));
  const driver = computer.control.caller(CALLER);
  const act = (action) => driver.act(action);
  const seen = async (action) => (await act(action)).observation;
  return {
    computer,
    control: computer.control,
    driver,
    events,
    files,
    vault,
    act,
    seen,
    go: (url) => seen({ type: 'navigate', url }),
    click: (role, name) => seen({ type: 'click', target: { role, name } }),
    fill: (name, text) => seen({ type: 'type', target: { role: 'textbox', name }, text }),
    text: async (query) => (await driver.observe(query)).text,
  };
}

export function refOf(observation, name) {
  const element = observation.elements.find((each) => each.name === name);
  if (!element) throw new Error(`No element is named "${name}" in:\n${observation.text}`);
  return element.ref;
}

export function valueIn(observation, name) {
  return observation.elements.find((each) => each.name === name)?.value;
}

/** Matches an `AgentComputerError` in `rejects.toMatchObject`. */
export function refusal(code, message = /./) {
  return { code, message: expect.stringMatching(message) };
}

/** The colour of a picture at some points, decoded by the browser itself. */
export async function coloursIn(session, site, picture, points) {
  const image = site.add((_request, response) => response.end(picture.bytes));
  const page = site.add(`<script>
    const image = Object.assign(new Image(), { src: '${image}' });
    image.onload = () => {
      const context = new OffscreenCanvas(${picture.width}, ${picture.height}).getContext('2d');
      context.drawImage(image, 0, 0, ${picture.width}, ${picture.height});
      const colours = ${JSON.stringify(points)}.map(({ x, y }) => [...context.getImageData(x, y, 1, 1).data].slice(0, 3));
      document.body.append('Decoded ' + JSON.stringify({ colours, size: [image.width, image.height] }));
    };
  </script><body>`);
  await session.go(page);
  const { text } = await session.seen({ type: 'wait', text: 'Decoded' });
  return JSON.parse(text.split('Decoded ')[1]);
}
