// Drives a session with unmodified Playwright. Start a server first, then:
//   AGENT_COMPUTER_API_KEY=$(npm start --silent -- keys show) node examples/playwright.js
import { AgentComputer } from 'agent-computer/sdk';
import { chromium } from 'playwright-core';

const { AGENT_COMPUTER_SERVER: url, AGENT_COMPUTER_API_KEY: apiKey } = process.env;

const computer = new AgentComputer({ url, apiKey });
const { startUrl } = (await computer.serverInfo()).demo;

const session = await computer.startSession({ startUrl });
const browser = await chromium.connectOverCDP(await session.cdpUrl());
const [page] = browser.contexts()[0].pages();
await page.getByRole('link', { name: 'Green tea' }).click();
console.log(await page.getByText('Price:').textContent());
await browser.close();
await session.stop();
