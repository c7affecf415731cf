import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3GenerateResult } from '@ai-sdk/provider';

export type ModelRequest = LanguageModelV3CallOptions;
export type ModelReply = LanguageModelV3GenerateResult;

/** A language model. Its key is held in a closure, so logging or storing one leaks nothing. */
export interface Model {
  readonly id: string;
  /** Whether the model spends the operator's money, and so obeys the token budget. */
  readonly metered: boolean;
  generate(request: ModelRequest): Promise<ModelReply>;
  /** Removes what must not be shown from a provider's error message. */
  redact(message: string): string;
}

/**
 * Makes a model of any AI SDK provider usable by a brain.
 *
 * @example createBrain({ task, model: modelFrom(mistral('mistral-large-latest')) })
 */
export function modelFrom(languageModel: LanguageModelV3): Model {
  return {
    id: `${languageModel.provider}/${languageModel.modelId}`,
    metered: true,
    generate: async (request) => languageModel.doGenerate(request),
    redact: (message) => message,
  };
}

/** Returns what a reply says in prose, without its tool calls and reasoning. */
export function readReplyText({ content }: ModelReply, separator = ''): string {
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join(separator);
}
