import { onTestFinished } from 'vitest';
import { createBrain, openModels } from '../../src/brain/index.ts';
import { startModelServer } from './model-server.ts';
import { instantClock, paperDriver } from './paper-driver.ts';

export const OPERATOR_KEY = 'operator-key-1234';

/** A brain on a scripted model server, which closes when the test ends. */
export async function scriptedBrain(script, { provider = 'anthropic', driver = paperDriver(), ...options } = {}) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  const variables = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENAI_COMPATIBLE_API_KEY'];
  const env = Object.fromEntries(variables.map((variable) => [variable, OPERATOR_KEY]));
  const name =
    { anthropic: 'claude-sonnet-5-5', openai: 'gpt-5.5', google: 'gemini-flash-latest' }[provider] ?? 'local';
  const model = openModels({ env, model: `${provider}/${name}`, baseUrl: server.baseUrl }).choose();
  const clock = instantClock();
  const brain = createBrain({ task: 'Buy a lamp', model, clock, ...options });
  const events = [];
  const run = (signal?) => brain.run({ driver, signal, report: (event) => events.push(event) });
  return { brain, run, driver, events, clock, requests: server.requests };
}
