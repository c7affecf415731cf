import type { LanguageModelV3 } from '@ai-sdk/provider';

/** Every field is given, because a provider fills a missing key or URL from `process.env`. */
export interface Connection {
  apiKey: string;
  baseURL: string;
  fetch: typeof fetch;
}

export interface Provider {
  name: string;
  keyVariables: string[];
  urlVariable?: string;
  /** This is absent for servers that people run themselves, which need a URL and may need no key. */
  hosted?: { baseUrl: string; defaultModel: string };
  load(modelName: string, connection: Connection): Promise<LanguageModelV3>;
}

/** If several keys are set, the first provider here gives the default model. */
export const PROVIDERS: readonly Provider[] = [
  {
    name: 'anthropic',
    keyVariables: ['ANTHROPIC_API_KEY'],
    urlVariable: 'ANTHROPIC_BASE_URL',
    hosted: { baseUrl: 'https://api.anthropic.com/v1', defaultModel: 'claude-sonnet-5-5' },
    async load(modelName, connection) {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      return createAnthropic(connection)(modelName);
    },
  },
  {
    name: 'openai',
    keyVariables: ['OPENAI_API_KEY'],
    urlVariable: 'OPENAI_BASE_URL',
    hosted: { baseUrl: 'https://api.openai.com/v1', defaultModel: 'gpt-5.5' },
    async load(modelName, connection) {
      const { createOpenAI } = await import('@ai-sdk/openai');
      return createOpenAI(connection).responses(modelName);
    },
  },
  {
    name: 'google',
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
    hosted: { baseUrl: 'https://generativelanguage.googleapis.com/v1beta', defaultModel: 'gemini-flash-latest' },
    async load(modelName, connection) {
      const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
      return createGoogleGenerativeAI(connection)(modelName);
    },
  },
  {
    name: 'openai-compatible',
    keyVariables: ['OPENAI_COMPATIBLE_API_KEY'],
    async load(modelName, connection) {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({ name: 'compatible', supportsStructuredOutputs: true, ...connection })(modelName);
    },
  },
];
