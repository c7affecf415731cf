import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, expect } from 'vitest';
import { findPrograms } from '../../src/runtime/sandbox/programs.ts';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

let launching;
let errors = [];

afterEach(async () => {
  const seen = errors;
  for (const context of (await launching)?.contexts() ?? []) await context.close();
  errors = [];
  expect(seen).toEqual([]);
});
afterAll(async () => (await launching)?.close());

/**
 * A page in a browser of its own, closed after the test, which fails on any console error. `refusals` are the statuses
 * that the test provokes, since Chromium logs every one.
 */
export async function visit(url, { refusals = [], prepare, ...options } = {}) {
  launching ??= chromium.launch({ executablePath: findPrograms().chromium });
  const page = await (await (await launching).newContext({ reducedMotion: 'reduce', ...options })).newPage();
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => {
    const isProvoked = refusals.some(
      (refusal) => message.text().startsWith('Failed to load') && message.text().includes(refusal),
    );
    if (message.type() === 'error' && !isProvoked) errors.push(`${message.text()} ${message.location().url}`);
  });
  await prepare?.(page);
  await page.goto(url);
  return page;
}

/** As the server's owner. */
export async function signIn(server, path, options) {
  const page = await visit((await server.api.post('/api/sign-in-links')).body.url, options);
  await page.getByRole('heading', { name: 'The job' }).waitFor();
  if (path) await page.goto(server.url + path);
  return page;
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const link = (page, name) => page.getByRole('link', { name, exact: true });

/** Presses a button that asks for a second press, and presses it again. */
export async function confirm(page, name) {
  await button(page, name).click();
  await button(page, `Really ${name[0].toLowerCase()}${name.slice(1)}`).click();
}

/** Expects a state to have no flaws, narrow and wide. With `SITE_SHOTS=FOLDER`, it also saves pictures of it. */
export async function audit(page, name) {
  for (const width of [360, 1280]) {
    await page.setViewportSize({ width, height: 720 });
    expect(await flawsOf(page), `${name} at ${width} px`).toEqual([]);
    const folder = process.env.SITE_SHOTS;
    if (!folder) continue;
    await page.evaluate(() => scrollTo(0, 0));
    await page.screenshot({ path: `${folder}/${name}-${width}.png`, fullPage: true, caret: 'initial' });
  }
}

export async function settled(page) {
  await page.locator('main h1').waitFor();
  await page.waitForFunction(() => !document.querySelector('.loading'));
}

/** What axe finds, and whether the page is wider than its window. */
export async function flawsOf(page) {
  await settled(page);
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(AXE);
  return page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ['violations'] });
    const flaws = violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ target }) => target).slice(0, 3)}`);
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth > clientWidth ? [...flaws, `${scrollWidth} px wide`] : flaws;
  });
}

export async function downloadFrom(page, control) {
  const [download] = await Promise.all([page.waitForEvent('download'), control.click()]);
  return readFileSync(await download.path());
}
