import { expect, onTestFinished, test } from 'vitest';
import { call, startModelServer } from '../../../../test/support/model-server.ts';
import { systemClock } from '../../../base/clock.ts';
import { ModelClient } from '../../model/model-client.ts';
import { openModels } from '../../model/models.ts';
import { createRunContext } from '../../run-context.ts';
import { ModelRelay } from './model-relay.ts';

const QUESTION = {
  prompt: [{ role: 'user', content: [{ type: 'file', mediaType: 'image/png', data: 'AAAA' }] }],
  schema: { type: 'object', properties: { n: { type: 'number' } } },
};

async function ask(script) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  const model = openModels({ env: {}, model: 'openai-compatible/scripted', baseUrl: server.baseUrl }).choose();
  const relay = new ModelRelay(new ModelClient(model, { clock: systemClock, stepTimeoutMs: 60_000 }));
  const { content } = await relay.ask(QUESTION, createRunContext({}, {}));
  const { body, text } = server.requests.at(-1);
  return { answer: content[0].text, isDemanded: body.tool_choice === 'required', hasPicture: text.includes('AAAA') };
}

const ANSWER = call('answer', { n: 1 });

test('a model that takes no picture is still made to call the tool', async () => {
  const asked = await ask(({ text }) => (text.includes('AAAA') ? { status: 400 } : ANSWER));
  expect(asked).toEqual({ answer: '{"n":1}', isDemanded: true, hasPicture: false });
});

test('a model that cannot be made to call a tool keeps its pictures, and may answer in text', async () => {
  const asked = await ask(({ body }) => (body.tool_choice ? { status: 400 } : { text: '```json\n{"n":1}\n```' }));
  expect(asked).toEqual({ answer: '{"n":1}', isDemanded: false, hasPicture: true });
});

test('a reply that was cut off is not passed on', async () => {
  expect((await ask({ ...ANSWER, cutOff: true })).answer).toContain('cut off');
});

test('a model that refuses every form of the question has failed', async () => {
  await expect(ask({ status: 400 })).rejects.toMatchObject({ code: 'model_failed' });
});
