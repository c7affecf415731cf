import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';

export type ModelRequest = LanguageModelV3CallOptions;
export type ModelReply = LanguageModelV3GenerateResult;

/** How to ask a model to reason. */
export interface Reasoning {
  /** The best options come first. Each is tried if the provider refuses the one before it. */
  choices: SharedV3ProviderOptions[];
  /** Reasoning counts as output, so a model that has the room is given more. */
  maxOutputTokens?: number;
}

/** A language model. Its key is held in a closure, so logging or storing one leaks nothing. */
export interface Model {
  readonly id: string;
  /** Whether the model spends the operator's money, and so obeys the token budget. */
  readonly metered: boolean;
  /** @internal */
  readonly reasoning?: Reasoning;
  generate(request: ModelRequest): Promise<ModelReply>;
  /** Removes what must not be shown from a provider's error message. */
  redact(message: string): string;
}

/**
 * Makes a model of any AI SDK provider usable by a brain.
 *
 * @example createBrain({ task, model: modelFrom(xai('grok-4')) })
 */
export function modelFrom(languageModel: LanguageModelV3): Model {
  return {
    id: `${languageModel.provider}/${languageModel.modelId}`,
    metered: true,
    generate: generateWith(languageModel),
    redact: (message) => message,
  };
}

/** @internal */
export function generateWith(languageModel: LanguageModelV3): Model['generate'] {
  const isResponsesApi = /^(openai|azure)\.responses$/.test(languageModel.provider);
  return async (request) => languageModel.doGenerate(isResponsesApi ? forResponsesApi(request) : request);
}

/** This API stores conversations and makes every field required unless it is told not to. Others refuse `strict`. */
function forResponsesApi({ tools, providerOptions, ...request }: ModelRequest): ModelRequest {
  const openai = { ...providerOptions?.openai, store: false };
  return {
    ...request,
    tools: tools?.map((tool) => (tool.type === 'function' ? { ...tool, strict: false } : tool)),
    providerOptions: { ...providerOptions, openai, azure: openai },
  };
}

/** Returns what a reply says in prose, without its tool calls and reasoning. */
export function readReplyText({ content }: ModelReply, separator = ''): string {
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join(separator);
}
