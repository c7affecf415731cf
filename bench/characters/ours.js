import { CLI, startProduct } from '../product.js';
import { findRef, requireRef } from './controls.js';
import { connectHost } from './mcp-host.js';

const ACTIONS = {
  open: ({ url }) => ({ type: 'navigate', url }),
  click: ({ count }, ref) => ({ type: 'click', ref, count }),
  type: ({ text }, ref) => ({ type: 'type', ref, text }),
  press: ({ keys }) => ({ type: 'press', keys }),
};

/** Does each step with `computer_do`. A control that the brief page leaves out costs a `find`, which is counted. */
export async function driveOurs({ app, folder, home, chromium, atEnd, count, time }) {
  const endpoint = new URL(app.url).host;
  const product = await startProduct({ dataDir: folder, price: '0', endpoint, chromium });
  atEnd(product.close);
  const env = { AGENT_COMPUTER_API_KEY: product.apiKey };
  const host = await connectHost([CLI, 'mcp', '--server', product.url], home, env);
  atEnd(host.close);
  const { sessionId } = (await host.use('session_start', { allowDomains: ['127.0.0.1'] })).data;

  async function use(tool, input) {
    const { text, data } = await time(() => host.use(tool, { sessionId, ...input }));
    count(text);
    return data;
  }

  async function refOf(step) {
    // A model has this page from the changes that it was told. Reading it over HTTP leaves their base as it is.
    const { elements } = await product.get(`/api/sessions/${sessionId}/observation?mode=brief`);
    const find = step.name.source.replace(/\(.*?\)\??|[$^\\]/g, '');
    return findRef(elements, step) ?? requireRef((await use('computer_observe', { find })).elements, step);
  }

  return async (step) => {
    const action = ACTIONS[step.verb](step, step.role && (await refOf(step)));
    const wait = { type: 'wait', text: step.until, ms: 60_000 };
    await use('computer_do', step.until ? { actions: [action, wait] } : { action });
  };
}
