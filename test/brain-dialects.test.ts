import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createBrain, openModels } from '../src/brain/index.ts';
import { listen } from './support/loopback.ts';
import { DIALECTS, SIGNATURE } from './support/model-dialects.ts';
import { FORMATS } from './support/model-formats.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { instantClock, paperDriver } from './support/paper-driver.ts';
import { scratchFolder } from './support/scratch.ts';

const KEY = 'sk-7f3a9c2e51d8b604';
const PICTURE = Buffer.from('a picture').toString('base64');
const VARIABLES =
  'ANTHROPIC OPENAI GEMINI OPENROUTER GROQ CEREBRAS MISTRAL AZURE GOOGLE_VERTEX OLLAMA OPENAI_COMPATIBLE';
const KEYS = Object.fromEntries(VARIABLES.split(' ').map((name) => [`${name}_API_KEY`, KEY]));
const click = call('click', { ref: 'e1' });
const thinking = (reply) => ({ ...reply, thinking: 'The lamp is first.' });

/** `path` is that of the base URL, and `env` may be a function of the server's address. */
async function start(dialect, model, script, { path = '/v1', env = {}, driver = paperDriver(), ...settings } = {}) {
  const server = await startModelServer(script, DIALECTS[dialect] ?? FORMATS);
  onTestFinished(server.close);
  const variables = { ...KEYS, AWS_BEARER_TOKEN_BEDROCK: KEY, ...(typeof env === 'function' ? env(server.url) : env) };
  const baseUrl = path === null ? undefined : server.url + path;
  const chosen = openModels({ env: variables, model, baseUrl, ...settings }).choose();
  const clock = instantClock();
  const brain = createBrain({ task: 'Buy a lamp', model: chosen, clock });
  const events = [];
  const run = () => brain.run({ driver, report: (event) => events.push(event) });
  const logged = (topic) => events.filter((event) => event.topic === topic).map(({ message }) => message);
  return { ...server, run, logged, clock, driver };
}

const AZURE_TARGET = '/openai/deployments/prod/chat/completions?api-version=2025-04-01-preview';

// The last column counts the refusals from which the brain must learn the server's quirks.
describe.each([
  ['openrouter', 'openrouter/google/gemini-3-flash', '/api/v1', 0],
  ['openrouter', 'openai-compatible/google/gemini-3-flash', '/api/v1', 0],
  ['gemini', 'openai-compatible/gemini-3-flash', '/v1beta/openai/', 0],
  ['groq', 'groq/qwen/qwen3-32b', '/openai/v1', 0],
  ['groq', 'openai-compatible/qwen/qwen3-32b', '/openai/v1', 1],
  ['cerebras', 'cerebras/gpt-oss-120b', '/v1', 0],
  ['cerebras', 'openai-compatible/gpt-oss-120b', '/v1', 1],
  ['mistral', 'mistral/magistral-medium-latest', '/v1', 0],
  ['mistral', 'openai-compatible/renamed-on-vllm', '/v1', 2],
  ['azure', 'azure/gpt-5.5', '', 0],
  ['azure', 'azure/gpt-5.5', AZURE_TARGET, 0],
  ['azure', 'openai-compatible/prod', AZURE_TARGET, 1],
  ['bedrock', 'bedrock/global.anthropic.claude-sonnet-5-5', '', 0],
  ['vertex', 'vertex/gemini-3-flash', '/v1/publishers/google', 0],
  ['claudeGateway', 'anthropic/claude-sonnet-5-5', '/gateway/v1', 1],
  ['ollama', 'ollama/qwen3', '', 0],
  ['ollama', 'openai-compatible/qwen3', '/v1', 0],
])('%s, as %s at "%s"', (dialect, model, path, lessons) => {
  it('gets through turns with reasoning, results and a picture', async () => {
    const script = [click, call('screenshot'), call('type', { ref: 'e2', text: 'lamp' }), finish('Bought.')];
    const { run, requests, refusals, logged, driver, clock } = await start(dialect, model, script.map(thinking), {
      path,
    });
    expect(await run()).toMatchObject({ status: 'succeeded', steps: 4, usage: { inputTokens: 400, outputTokens: 40 } });
    expect(driver.acted.map(({ type }) => type)).toEqual(['click', 'type']);
    expect(requests[2].news).toContain(PICTURE);
    expect(requests[3].text).toContain('Buy a lamp');
    expect(new Set(requests.map(({ key }) => key))).toEqual(new Set([KEY]));
    expect([refusals.length, clock.sleeps, logged('notice')]).toEqual([lessons, [], []]);
    const sendsThoughts = !['gemini', 'azureDeployment'].includes(requests[0].provider);
    expect(logged('thought')).toEqual(Array(sendsThoughts ? 4 : 0).fill('The lamp is first.'));
  });

  it("waits out an overload, and gives the provider's words for a refusal", async () => {
    const script = [{ status: 503 }, { status: 400, message: `This model was retired, ${KEY}` }];
    const { run, clock } = await start(dialect, model, script, { path });
    await expect(run()).rejects.toThrow('HTTP 400: This model was retired, [key].');
    expect(clock.sleeps).toHaveLength(1);
  });
});

describe('OpenRouter', () => {
  it('goes on with text and with no demand, which it refuses with a 404', async () => {
    const script = [call('screenshot'), { text: 'Hm.' }, finish('Done.')];
    const { run, refusals, requests, logged } = await start('openrouter', 'openrouter/acme/text-only', script);
    expect((await run()).status).toBe('succeeded');
    expect(refusals.map(({ status }) => status)).toEqual([404, 404]);
    expect(requests[2].body.tool_choice).toBeUndefined();
    expect(logged('notice')).toEqual([expect.stringContaining('text alone')]);
  });

  it("marks Claude's system prompt and newest message for caching, and returns its signed reasoning", async () => {
    const script = [thinking(click), finish('Done.')];
    const { run, requests } = await start('openrouter', 'openrouter/anthropic/claude-sonnet-5.5', script);
    await run();
    const [first, second] = requests.map(({ body }) => body.messages);
    const mark = { cache_control: { type: 'ephemeral' } };
    expect([first[0].content[0], first[1].content.at(-1), second.at(-1)]).toMatchObject([mark, mark, mark]);
    expect(JSON.stringify(second).match(/cache_control/g)).toHaveLength(2);
    expect(second[2].reasoning_details).toMatchObject([{ data: SIGNATURE }]);
    expect(second[2]).not.toHaveProperty('reasoning_content');
  });

  it('reads a failure that comes with a 200', async () => {
    const late = (code, message) => ({ status: 200, body: { error: { code, message } } });
    const script = [...Array(7).fill(late(502, 'Overloaded')), late(402, 'Insufficient credits')];
    const { run } = await start('openrouter', 'openrouter/acme/one', script);
    await expect(run()).rejects.toThrow('HTTP 402: Insufficient credits');
  });

  it('asks for a shorter reply when the credit does not cover a long one', async () => {
    const message = 'This request requires more credits, or fewer max_tokens.';
    const script = ({ body }) => (body.max_tokens > 9000 ? { status: 402, message } : finish('Done.'));
    const { run, requests } = await start('openrouter', 'openrouter/openai/gpt-5.5', script);
    expect((await run()).status).toBe('succeeded');
    expect(requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 16_000, 8000]);
  });
});

describe('Groq', () => {
  it('gives a text-only model plain strings', async () => {
    const { run, requests } = await start('groq', 'groq/text-only', [call('screenshot'), finish('Done.')]);
    expect((await run()).status).toBe('succeeded');
    expect(requests[1].text).toContain('Screenshots cannot be shown');
  });

  it('leaves less room for the reply when a request passes the limit of a free key', async () => {
    const message = 'Request too large for model on tokens per minute (TPM): Limit 8000, Requested 11000';
    const script = ({ body }) => (body.max_tokens > 5000 ? { status: 413, message } : finish('Done.'));
    const { run, logged } = await start('groq', 'groq/any', script);
    expect([(await run()).status, logged('notice')]).toEqual(['succeeded', []]);
  });

  it('asks again after a call that it could not parse, and keeps the picture', async () => {
    const body = { error: { message: 'Failed to call a function.', code: 'tool_use_failed' } };
    const { run, requests } = await start('groq', 'groq/any', [
      call('screenshot'),
      { status: 400, body },
      finish('Seen.'),
    ]);
    expect((await run()).status).toBe('succeeded');
    expect(requests[2].news).toContain(PICTURE);
  });
});

describe('Ollama', () => {
  const longFile = () => Object.assign(paperDriver(), { readText: async () => ({ text: 'word '.repeat(2300) }) });
  const reads = [1, 2, 3].map((number) => call('read_file', { name: `f${number}` }));

  it.each(['ollama/qwen3', 'openai-compatible/qwen3'])('%s keeps its task past 4,096 tokens', async (model) => {
    const { run, requests } = await start('ollama', model, [...reads, finish('Done.')], { driver: longFile() });
    await run();
    expect(requests[3].text.length).toBeGreaterThan(30_000);
    expect(requests[3].text).toContain('Buy a lamp');
    expect(requests[3].body.messages.at(-1).tool_name).toBe('read_file');
  });

  it('shortens the history itself in a context that the operator keeps small', async () => {
    const options = { driver: longFile(), env: { OLLAMA_CONTEXT_LENGTH: '8192' } };
    const { run, requests, logged } = await start('ollama', 'ollama/qwen3', [...reads, finish('Done.')], options);
    expect((await run()).status).toBe('succeeded');
    expect(logged('notice')[0]).toContain('shortened');
    for (const { text } of requests) expect(text).toContain('Buy a lamp');
  });
});

describe('the clouds', () => {
  it('signs for Bedrock with AWS keys, sets cache points, and hides the keys in errors', async () => {
    const aws = {
      AWS_ACCESS_KEY_ID: 'AKIDEXAMPLE',
      AWS_SECRET_ACCESS_KEY: 'secret/1',
      AWS_SESSION_TOKEN: 'IQoJb3/session',
    };
    const env = { ...aws, AWS_BEARER_TOKEN_BEDROCK: '', AWS_REGION: 'eu-west-3' };
    const script = [click, { status: 403, message: 'The string was x-amz-security-token:IQoJb3/session' }];
    const { run, requests } = await start('bedrock', 'bedrock/eu.anthropic.claude-opus-5-5', script, { path: '', env });
    await expect(run()).rejects.toThrow('x-amz-security-token:[key]');
    const { headers, body } = requests[1];
    expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE\/\d+\/eu-west-3\/bedrock\//);
    const point = { cachePoint: { type: 'default' } };
    expect([body.system.at(-1), body.messages.at(-1).content.at(-1)]).toEqual([point, point]);
  });

  it.each(['claude-sonnet-5-5', 'gemini-3-flash'])(
    "calls %s on Vertex with the operator's credentials",
    async (name) => {
      // Federated credentials name their own token service, so the real library reaches only this one.
      const issuing = vi.fn((_request, response) => {
        const token = { access_token: 'issued-token', token_type: 'Bearer', expires_in: 3600 };
        response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(token));
      });
      const issuer = await listen(issuing);
      onTestFinished(issuer.close);
      const folder = scratchFolder();
      const [file, credentials] = [join(folder, 'subject'), join(folder, 'credentials.json')];
      writeFileSync(file, 'subject-token');
      const account = { type: 'external_account', audience: 'pool', subject_token_type: 'jwt', token_url: issuer.url };
      writeFileSync(credentials, JSON.stringify({ ...account, credential_source: { file } }));
      const env = {
        GOOGLE_VERTEX_API_KEY: '',
        GOOGLE_VERTEX_PROJECT: 'shop',
        GOOGLE_APPLICATION_CREDENTIALS: credentials,
      };
      const script = [call('screenshot'), finish('Seen.')].map(thinking);
      const { run, requests } = await start('vertex', `vertex/${name}`, script, { env });
      expect((await run()).status).toBe('succeeded');
      expect(requests.map(({ key }) => key)).toEqual(['issued-token', 'issued-token']);
      expect(issuing).toHaveBeenCalledOnce();
    },
  );

  it("takes ANTHROPIC_BASE_URL in Claude Code's form", async () => {
    const options = { path: null, env: (url) => ({ ANTHROPIC_BASE_URL: `${url}/gateway` }) };
    const { run } = await start('claudeGateway', 'anthropic/claude-haiku-4-5', finish('Done.'), options);
    expect((await run()).status).toBe('succeeded');
  });
});

describe('reasoning', () => {
  const adaptive = (display) => ({ type: 'adaptive', display });
  const level = (thinkingLevel) => ({ generationConfig: { thinkingConfig: { thinkingLevel, includeThoughts: true } } });

  it.each([
    [
      'anthropic/claude-sonnet-5-5',
      undefined,
      { output_config: { effort: 'medium' }, thinking: adaptive('updates'), max_tokens: 32_000 },
    ],
    ['anthropic/claude-opus-4-6', 'low', { output_config: { effort: 'low' }, thinking: adaptive('summarized') }],
    ['openai/gpt-5.5', undefined, { reasoning: { effort: 'medium', summary: 'auto' }, max_output_tokens: 32_000 }],
    ['azure/prod', 'high', { reasoning: { effort: 'high' }, store: false, include: ['reasoning.encrypted_content'] }],
    ['google/gemini-flash-latest', undefined, level('medium')],
    ['vertex/gemini-3-flash', 'low', level('low')],
    ['openrouter/anthropic/claude-sonnet-5.5', undefined, { reasoning: { effort: 'medium' } }],
    [
      'bedrock/us.anthropic.claude-sonnet-5-5',
      undefined,
      { additionalModelRequestFields: { output_config: { effort: 'medium' } } },
    ],
    ['groq/openai/gpt-oss-120b', 'low', { reasoning_effort: 'low' }],
    ['cerebras/gpt-oss-120b', 'low', { reasoning_effort: 'low' }],
    ['mistral/mistral-small-latest', 'high', { reasoning_effort: 'high' }],
    ['ollama/gpt-oss', 'low', { think: 'low' }],
    ['openai-compatible/any', 'high', { reasoning_effort: 'high' }],
  ])('%s with the effort %s', async (model, reasoningEffort, wanted) => {
    const { run, requests } = await start(model.split('/')[0], model, finish('Done.'), { reasoningEffort, path: '' });
    await run();
    expect(requests[0].body).toMatchObject(wanted);
  });

  it.each([
    'anthropic/claude-sonnet-4-20250514',
    'anthropic/claude-haiku-4-5',
    'openai/gpt-4.1',
    'openai-compatible/any',
  ])('is not asked of %s', async (model) => {
    const { run, requests } = await start('plain', model, finish('Done.'));
    await run();
    expect(Object.keys(requests[0].body).join()).not.toMatch(/reasoning|thinking|output_config/);
  });

  it('keeps the effort when OpenAI refuses summaries', async () => {
    const message = 'Your organization must be verified to generate reasoning summaries.';
    const script = ({ body, index }) =>
      body.reasoning.summary ? { status: 400, message } : [click, finish('Done.')][index - 1];
    const { run, requests } = await start('plain', 'openai/gpt-5.5', script);
    expect((await run()).status).toBe('succeeded');
    expect(requests.slice(1).map(({ body }) => body.reasoning)).toEqual(Array(2).fill({ effort: 'medium' }));
  });

  it('is dropped for a model that refuses it', async () => {
    const script = ({ body }) =>
      body.think ? { status: 400, message: '"smol" does not support thinking' } : finish('Done.');
    const { run } = await start('ollama', 'ollama/smol', script, { reasoningEffort: 'low' });
    expect((await run()).status).toBe('succeeded');
  });

  it("sends `strict` only to OpenAI's Responses API", async () => {
    const sent = [];
    for (const provider of Object.keys(FORMATS)) {
      const { run, requests } = await start('plain', `${provider}/any`, finish('Done.'));
      await run();
      if (JSON.stringify(requests[0].body.tools).includes('"strict":false')) sent.push(provider);
    }
    expect(sent).toEqual(['openai']);
  });
});
