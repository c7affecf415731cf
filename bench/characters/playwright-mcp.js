import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { installPackage } from '../peer.js';
import { controlsIn, findRef, requireRef } from './controls.js';
import { connectHost } from './mcp-host.js';

export const PLAYWRIGHT_MCP_VERSION = '0.0.86';

const CALLS = {
  open: ({ url }) => ['browser_navigate', { url }],
  click: ({ count }, target) => ['browser_click', { target, doubleClick: count === 2 }],
  type: ({ text }, target) => ['browser_type', { target, text }],
  press: ({ keys }) => ['browser_press_key', { key: keys }],
};

/** Counts each answer, and at most one snapshot for a step: the file that its last answer links to. */
export async function drivePlaywrightMcp({ home, chromium, deadEnd, atEnd, count, time }) {
  const cli = join(installPackage('@playwright/mcp', PLAYWRIGHT_MCP_VERSION), 'cli.js');
  const flags = ['--headless', '--isolated', '--no-sandbox', '--codegen=none', '--viewport-size=1280x720'];
  flags.push(`--executable-path=${chromium}`, `--proxy-server=${deadEnd}`, '--proxy-bypass=127.0.0.1');
  const host = await connectHost([cli, ...flags, '--timeout-action=60000'], home);
  atEnd(host.close);
  const use = (tool, input) => time(() => host.use(tool, input));
  let page = '';
  return async (step) => {
    if (step.role && !findRef(controlsIn(page), step)) {
      page = (await use('browser_snapshot', {})).text;
      count(page);
    }
    let { text } = await use(...CALLS[step.verb](step, step.role && requireRef(controlsIn(page), step)));
    if (step.until) ({ text } = await use('browser_wait_for', { text: step.until }));
    count(text);
    const [, file] = /\[Snapshot\]\((.+?)\)/.exec(text) ?? [];
    if (!file) return;
    page = readFileSync(resolve(home, file), 'utf8');
    count(page);
  };
}
