import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Duplex, PassThrough } from 'node:stream';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { paperDriver } from './support/paper-driver.ts';
import { scriptedBrain } from './support/scripted-brain.ts';

const outputSchema = { type: 'object', required: ['price'] };

describe('UI-TARS', () => {
  const finished = (content) => ({ text: `Thought: Done.\nAction: finished(content='${content}')` });
  const options = { provider: 'openai-compatible', uiTars: '1.5', outputSchema };

  it('gets three tries at its output', async () => {
    const { run } = await scriptedBrain(({ index }) => finished(`{"cost": ${index}}`), options);
    const summary = expect.stringContaining('does not match outputSchema');
    expect(await run()).toMatchObject({ status: 'failed', steps: 3, summary });
  });

  it('succeeds with an output that it has corrected', async () => {
    const { run, requests } = await scriptedBrain([finished('{}'), finished('{"price": 3}')], options);
    expect(await run()).toMatchObject({ status: 'succeeded', summary: '{"price": 3}', output: { price: 3 } });
    expect(requests[1].news).toContain("required property 'price'");
  });
});

/** A brain whose engine asks the model for a step, sends the messages that `onStep(number, page)` returns, and repeats. */
async function brainWithEngine(onStep, options = {}) {
  const browser = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => browser.close());
  await once(browser, 'listening');
  const driver = paperDriver();
  driver.openCdp = async () => ({ url: `ws://127.0.0.1:${browser.address().port}`, close: async () => {} });

  const counts = { steps: 0, started: 0, closed: 0 };
  async function start() {
    counts.started++;
    const [toEngine, toServer] = [new PassThrough(), new PassThrough()];
    const tell = (message) => toServer.write(`${JSON.stringify(message)}\n`);
    createInterface({ input: toEngine }).on('line', (line) => {
      const isReply = 'id' in JSON.parse(line);
      for (const message of isReply ? onStep(++counts.steps, driver.page) : [{ type: 'loaded' }]) tell(message);
      const prompt = [{ role: 'user', content: [{ type: 'text', text: 'What next?' }] }];
      tell({ type: 'ask', id: counts.steps, purpose: 'step', prompt });
    });
    const socket = Duplex.from({ readable: toServer, writable: toEngine });
    return { socket, ended: once(toServer, 'close').then(() => 'it ended'), close: async () => counts.closed++ };
  }
  const engine = { name: 'stagehand', version: '0', start };
  return {
    counts,
    ...(await scriptedBrain({ text: 'Go on.' }, { provider: 'openai-compatible', driver, engine, ...options })),
  };
}

describe('an engine', () => {
  const did = (calls, error?) => [
    { type: 'chose', calls },
    { type: 'did', outcome: 'Clicked', error },
  ];

  it('is warned when it repeats itself, and is then stopped', async () => {
    const { run, requests, counts } = await brainWithEngine(() => did('click 7'));
    const summary = expect.stringContaining('it repeated click 7 5 times');
    expect(await run()).toMatchObject({ status: 'failed', steps: 5, summary });
    expect(requests[3].text).toContain('3 times with the same outcome');
    expect(counts).toEqual({ steps: 5, started: 1, closed: 1 });
  });

  it('is stopped when nothing works, with the last error', async () => {
    const { run } = await brainWithEngine((step) => did(`click ${step}`, `No element ${step}`));
    expect(await run()).toMatchObject({ status: 'failed', steps: 6, summary: expect.stringContaining('No element 6') });
  });

  it('may repeat an action that changes the page, up to the step limit', async () => {
    const nextPage = (step, page) => {
      page.text = `Page ${step}`;
      return did('click Next');
    };
    const { run, counts } = await brainWithEngine(nextPage, { maxSteps: 8 });
    expect(await run()).toMatchObject({ status: 'incomplete', steps: 8, summary: expect.stringContaining('maxSteps') });
    expect(counts.closed).toBe(1);
  });

  it('gets three tries at its output', async () => {
    const done = { type: 'done', succeeded: true, summary: 'Read.', output: '{}' };
    const { run, counts } = await brainWithEngine(() => [done], { outputSchema });
    expect(await run()).toMatchObject({ status: 'failed', summary: expect.stringContaining('outputSchema') });
    expect(counts).toEqual({ steps: 3, started: 3, closed: 3 });
  });
});
