import { expect, it } from 'vitest';
import { openModels } from './models.ts';

const failing = (code, words) => expect.objectContaining({ code, message: expect.stringContaining(words) });

it('takes its default from the first key that is set', () => {
  expect(openModels({ env: { OPENAI_API_KEY: 'o', ANTHROPIC_API_KEY: 'a' } }).defaultId).toMatch(/^anthropic\//);
  expect(openModels({ env: { ANTHROPIC_API_KEY: ' ', GEMINI_API_KEY: 'g' } }).defaultId).toMatch(/^google\//);
});

it('names the variables to set when there is no model', () => {
  const models = openModels({ env: {} });
  expect(models).toMatchObject({ defaultId: null, allowedIds: [] });
  expect(() => models.choose()).toThrow(failing('no_model', 'ANTHROPIC_API_KEY, OPENAI_API_KEY'));
});

it("lets a hirer pick only from the operator's list", () => {
  const models = openModels({ env: { OPENAI_API_KEY: 'o' }, model: 'OpenAI/big', allowed: ['openai/small'] });
  expect(models.allowedIds).toEqual(['openai/big', 'openai/small']);
  expect(models.choose('openai/small')).toMatchObject({ id: 'openai/small', metered: true });
  expect(() => models.choose('openai/huge')).toThrow(failing('model_not_allowed', 'openai/big, openai/small'));
});

it.each([
  [{ model: 'gpt-5' }, 'PROVIDER/ID'],
  [{ model: 'acme/one' }, 'openai-compatible'],
  [{ model: 'anthropic/one' }, 'ANTHROPIC_API_KEY'],
  [{ allowed: ['google/one'] }, 'GOOGLE_GENERATIVE_AI_API_KEY'],
  [{ model: 'openai-compatible/one' }, '--model-base-url'],
  [{ model: 'openai-compatible/one', baseUrl: 'localhost:8080' }, '--model-base-url'],
  [{ model: 'groq/one' }, 'GROQ_API_KEY'],
  [{ model: 'azure/one', env: { AZURE_API_KEY: 'k' } }, 'AZURE_OPENAI_ENDPOINT'],
  [{ model: 'bedrock/one', env: { AWS_ACCESS_KEY_ID: 'k' } }, 'AWS_SECRET_ACCESS_KEY'],
  [{ model: 'vertex/gemini-3-flash' }, 'GOOGLE_VERTEX_API_KEY'],
  [{ model: 'vertex/claude-opus-5-5', env: { GOOGLE_VERTEX_API_KEY: 'k' } }, 'GOOGLE_VERTEX_PROJECT'],
  [{ reasoningEffort: 'most' }, 'low, medium, high'],
  [{ baseUrl: 'http://127.0.0.1:8080/v1' }, '--model openai-compatible/NAME'],
])('refuses the settings %j', (settings, words) => {
  expect(() => openModels({ env: {}, ...settings })).toThrow(failing('invalid_setting', words));
});

it("refuses a hirer's own model that it could not call safely", () => {
  const { choose } = openModels({ env: {} });
  expect(() => choose({ id: 'openai-compatible/a', apiKey: 'k' })).toThrow(failing('invalid_request', 'model.baseUrl'));
  expect(() => choose({ id: 'openai/a', apiKey: 'k\nk' })).toThrow(failing('invalid_request', 'model.apiKey'));
  const own = { id: 'openai/a', apiKey: 'k', baseUrl: 'http://models.test/v1' };
  expect(() => choose(own)).toThrow(failing('model_not_allowed', 'address of your own'));
});

it("gives a hirer neither the operator's Google credentials nor their Ollama", () => {
  const { choose } = openModels({ env: { GOOGLE_VERTEX_PROJECT: 'shop' } });
  expect(() => choose({ id: 'vertex/claude-opus-5-5', apiKey: 'k' })).toThrow(failing('invalid_request', 'no API key'));
  expect(() => choose({ id: 'ollama/a', apiKey: 'k' })).toThrow(failing('invalid_request', 'model.baseUrl'));
});

const GOOGLE = { GOOGLE_VERTEX_PROJECT: 'shop' };

it.each([
  ['azure/a', { AZURE_API_KEY: 'k', AZURE_RESOURCE_NAME: 'shop' }, 'https://shop.openai.azure.com/openai/v1'],
  ['azure/a', { AZURE_OPENAI_API_KEY: 'k', AZURE_OPENAI_ENDPOINT: 'https://a.test/' }, 'https://a.test/openai/v1'],
  ['anthropic/a', { ANTHROPIC_API_KEY: 'k', ANTHROPIC_BASE_URL: 'https://a.test/v1/' }, 'https://a.test/v1'],
  ['ollama/a', {}, 'http://127.0.0.1:11434/v1'],
  ['ollama/a', { OLLAMA_BASE_URL: 'http://a.test/api' }, 'http://a.test/v1'],
  [
    'bedrock/a',
    { AWS_BEARER_TOKEN_BEDROCK: 'k', AWS_REGION: 'eu-west-3' },
    'https://bedrock-runtime.eu-west-3.amazonaws.com/',
  ],
  ['vertex/gemini', GOOGLE, 'https://aiplatform.googleapis.com/v1/projects/shop/locations/global/publishers/google'],
  [
    'vertex/claude',
    { ...GOOGLE, GOOGLE_VERTEX_LOCATION: 'us-east5' },
    'https://us-east5-aiplatform.googleapis.com/v1/projects/shop/locations/us-east5/publishers/anthropic/models',
  ],
])('finds the address of %s from %j', (model, env, address) => {
  expect(openModels({ env, model }).addressOf(model)).toBe(address);
});
