import { generateWith } from '../model.ts';
import { AZURE, BEDROCK, VERTEX } from './clouds.ts';
import { endInV1, type Provider } from './provider.ts';
import { chosenReasoning, claudeReasoning, geminiReasoning, gptReasoning, openRouterReasoning } from './reasoning.ts';

/** If several keys are set, the first provider here that has a default model gives it. */
export const PROVIDERS: readonly Provider[] = [
  {
    name: 'anthropic',
    keyVariables: ['ANTHROPIC_API_KEY'],
    urlVariable: 'ANTHROPIC_BASE_URL',
    defaultModel: 'claude-sonnet-5-5',
    findBaseUrl: () => 'https://api.anthropic.com/v1',
    // Anthropic's own programs read this variable too, and add the version themselves.
    completeUrl(url, isFromVariable) {
      if (isFromVariable || url.pathname === '/') endInV1(url);
    },
    reasoning: claudeReasoning,
    async load(modelName, connection) {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      return generateWith(createAnthropic(connection)(modelName));
    },
  },
  {
    name: 'openai',
    keyVariables: ['OPENAI_API_KEY'],
    urlVariable: 'OPENAI_BASE_URL',
    defaultModel: 'gpt-5.5',
    findBaseUrl: () => 'https://api.openai.com/v1',
    reasoning: gptReasoning,
    async load(modelName, connection) {
      const { createOpenAI } = await import('@ai-sdk/openai');
      return generateWith(createOpenAI(connection).responses(modelName));
    },
  },
  {
    name: 'google',
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
    defaultModel: 'gemini-flash-latest',
    findBaseUrl: () => 'https://generativelanguage.googleapis.com/v1beta',
    reasoning: geminiReasoning,
    async load(modelName, connection) {
      const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
      return generateWith(createGoogleGenerativeAI(connection)(modelName));
    },
  },
  {
    name: 'openrouter',
    keyVariables: ['OPENROUTER_API_KEY'],
    findBaseUrl: () => 'https://openrouter.ai/api/v1',
    reasoning: openRouterReasoning,
    async load(modelName, connection) {
      const { openCompatible } = await import('./compatible.ts');
      return openCompatible(modelName, connection);
    },
  },
  {
    name: 'groq',
    keyVariables: ['GROQ_API_KEY'],
    findBaseUrl: () => 'https://api.groq.com/openai/v1',
    reasoning: chosenReasoning('groq'),
    async load(modelName, connection) {
      const { createGroq } = await import('@ai-sdk/groq');
      return generateWith(createGroq(connection)(modelName));
    },
  },
  {
    name: 'cerebras',
    keyVariables: ['CEREBRAS_API_KEY'],
    findBaseUrl: () => 'https://api.cerebras.ai/v1',
    reasoning: chosenReasoning('cerebras'),
    async load(modelName, connection) {
      const { createCerebras } = await import('@ai-sdk/cerebras');
      return generateWith(createCerebras(connection)(modelName));
    },
  },
  {
    name: 'mistral',
    keyVariables: ['MISTRAL_API_KEY'],
    findBaseUrl: () => 'https://api.mistral.ai/v1',
    // Mistral's models reason either fully or not at all.
    reasoning: (modelName, effort) => (effort === 'high' ? chosenReasoning('mistral')(modelName, effort) : undefined),
    async load(modelName, connection) {
      const { createMistral } = await import('@ai-sdk/mistral');
      return generateWith(createMistral(connection)(modelName));
    },
  },
  AZURE,
  BEDROCK,
  VERTEX,
  {
    name: 'ollama',
    keyVariables: ['OLLAMA_API_KEY'],
    urlVariable: 'OLLAMA_BASE_URL',
    isSelfHosted: true,
    findBaseUrl: () => 'http://127.0.0.1:11434/v1',
    completeUrl(url) {
      url.pathname = url.pathname.replace(/\/api\/?$/, '');
      endInV1(url);
    },
    reasoning: chosenReasoning('compatible'),
    async load(modelName, connection, env) {
      const { openCompatible } = await import('./compatible.ts');
      const { throughOllama } = await import('./ollama.ts');
      return openCompatible(modelName, { ...connection, fetch: throughOllama(connection.fetch, env) });
    },
  },
  {
    name: 'openai-compatible',
    keyVariables: ['OPENAI_COMPATIBLE_API_KEY'],
    isSelfHosted: true,
    completeUrl(url) {
      url.pathname = url.pathname.replace(/\/chat\/completions\/?$/, '');
    },
    reasoning: chosenReasoning('compatible'),
    async load(modelName, connection, env) {
      const { openCompatible } = await import('./compatible.ts');
      const { noticingOllama } = await import('./ollama.ts');
      return openCompatible(modelName, { ...connection, fetch: noticingOllama(connection.fetch, env) });
    },
  },
];
