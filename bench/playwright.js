import { createRequire } from 'node:module';
import { chromium } from 'playwright-core';
import { DRAWN_FRAME_BYTES } from './pages.js';

export const PLAYWRIGHT_VERSION = createRequire(import.meta.url)('playwright-core/package.json').version;

/** A browser driven by playwright-core in this process: no server, jail, proxy or log stands between them. */
export async function playwrightSession({ chromium: executablePath, home }) {
  const browser = await chromium.launch({ executablePath, env: { PATH: process.env.PATH, HOME: home } });
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const observe = () => page.ariaSnapshot({ mode: 'ai', timeout: 120_000 });
  return {
    open: (url) => page.goto(url),
    async firstFrame() {
      const picture = await page.screenshot({ type: 'jpeg', quality: 65, caret: 'initial' });
      if (picture.length < DRAWN_FRAME_BYTES) throw new Error("Playwright's screenshot does not show the page.");
    },
    observe,
    refOf: async (name) => new RegExp(`"${name}".*?ref=(\\w+)`).exec(await observe())[1],
    async clickAndObserve(ref) {
      await page.locator(`aria-ref=${ref}`).click();
      return observe();
    },
    close: () => browser.close(),
  };
}
