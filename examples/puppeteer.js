// Drives a session with unmodified Puppeteer. Start a server first, then:
//   AGENT_COMPUTER_API_KEY=$(npm start --silent -- keys show) node examples/puppeteer.js
import { AgentComputer } from 'agent-computer/sdk';
import puppeteer from 'puppeteer-core';

const { AGENT_COMPUTER_SERVER: url, AGENT_COMPUTER_API_KEY: apiKey } = process.env;

const computer = new AgentComputer({ url, apiKey });
const { startUrl } = (await computer.serverInfo()).demo;

const session = await computer.startSession({ startUrl });
const browser = await puppeteer.connect({ browserWSEndpoint: await session.cdpUrl(), defaultViewport: null });
const [page] = await browser.pages();
await Promise.all([page.waitForNavigation(), page.locator('::-p-text(Green tea)').click()]);
console.log(await page.$eval('::-p-text(Price:)', (price) => price.textContent));
await browser.disconnect();
await session.stop();
