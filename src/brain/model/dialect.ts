import type { LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { Failure } from './failure.ts';
import type { Model, ModelRequest } from './model.ts';

const MAX_OUTPUT_TOKENS = 8192;
const MIN_OUTPUT_TOKENS = 1024;
/** Mistral's models refuse a user's message after a tool's, whoever serves them. */
const MISTRAL_FAMILY = /[a-z]stral|[mp]ixtral/i;

/** Groq counts the room for the reply against a key's tokens per minute. */
const OUTPUT_LIMIT = /max_?(completion_|output_?|new_)?tokens|maximum tokens|in the completion|tokens per minute/i;
const REASONING_OPTION = /reasoning|thinking|effort|output_config|anthropic.beta/i;

interface Quirk {
  /** Matches the words in which a server that has this quirk refuses a request. */
  refusal: RegExp;
  /** Returns the request in the form that such a server takes. */
  fit(request: ModelRequest): ModelRequest;
}

const inPrompt =
  (change: (prompt: LanguageModelV3Prompt) => LanguageModelV3Prompt): Quirk['fit'] =>
  (request) => ({ ...request, prompt: change(request.prompt) });

const NO_USER_AFTER_TOOL: Quirk = {
  refusal: /role '?user'? after role '?tool|roles must alternate|tool result blocks cannot be provided/i,
  fit: inPrompt(answerToolResults),
};

const QUIRKS: Quirk[] = [
  NO_USER_AFTER_TOOL,
  { refusal: /reasoning_(content|details)|property '[^']*reasoning'/i, fit: inPrompt(dropReasoning) },
  { refusal: /content\S* must be a string|valid string/i, fit: inPrompt(joinTexts) },
  { refusal: /cache_?(control|point)|prompt caching/i, fit: inPrompt(dropCacheMarks) },
  { refusal: /use '?max_completion_tokens/i, fit: renameOutputLimit },
];

/**
 * Fits requests to what one model's server takes. An address does not tell which server is behind it, so its quirks are
 * learned from its refusals. Each brain learns for itself, so that no hirer can change another's requests.
 */
export class Dialect {
  readonly #quirks = new Set<Quirk>();
  #reasoningChoices: NonNullable<ModelRequest['providerOptions']>[];
  #maxOutputTokens: number;

  constructor({ id, reasoning }: Pick<Model, 'id' | 'reasoning'>) {
    this.#reasoningChoices = reasoning?.choices ?? [];
    this.#maxOutputTokens = reasoning?.maxOutputTokens ?? MAX_OUTPUT_TOKENS;
    if (MISTRAL_FAMILY.test(id)) this.#quirks.add(NO_USER_AFTER_TOOL);
  }

  fit(request: ModelRequest): ModelRequest {
    let fitted: ModelRequest = {
      ...request,
      maxOutputTokens: this.#findOutputLimit(request),
      providerOptions: this.#reasoningChoices[0],
    };
    for (const quirk of this.#quirks) fitted = quirk.fit(fitted);
    return fitted;
  }

  /** Returns whether the failure taught it something, so that the request is worth sending again at once. */
  learn({ kind, reason, blames }: Failure, request: ModelRequest): boolean {
    if (kind === 'final' || blames) return false;
    // A local server reports the complaint of its chat template as a 500, so the kind is not checked here.
    const quirk = QUIRKS.find((known) => !this.#quirks.has(known) && known.refusal.test(reason));
    if (quirk) {
      this.#quirks.add(quirk);
      return true;
    }
    if (kind !== 'rejected' && kind !== 'too_long') return false;
    const limit = this.#findOutputLimit(request);
    // A full context calls for a shorter history, once the room for the reply is no longer large.
    const least = kind === 'too_long' ? MAX_OUTPUT_TOKENS / 4 : MIN_OUTPUT_TOKENS;
    if (OUTPUT_LIMIT.test(reason) && limit > least) {
      this.#maxOutputTokens = Math.max(least, Math.floor(limit / 2));
      return true;
    }
    if (this.#reasoningChoices.length === 0 || !REASONING_OPTION.test(reason)) return false;
    this.#reasoningChoices = this.#reasoningChoices.slice(1);
    return true;
  }

  #findOutputLimit({ maxOutputTokens = Number.POSITIVE_INFINITY }: ModelRequest): number {
    return Math.min(maxOutputTokens, this.#maxOutputTokens);
  }
}

function answerToolResults(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const answer: LanguageModelV3Message = {
    role: 'assistant',
    content: [{ type: 'text', text: 'I have the results.' }],
  };
  return prompt.flatMap((message, index) =>
    message.role === 'user' && prompt[index - 1]?.role === 'tool' ? [answer, message] : [message],
  );
}

function dropReasoning(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  return prompt.map((message) =>
    message.role === 'assistant'
      ? { ...message, content: message.content.filter(({ type }) => type !== 'reasoning') }
      : message,
  );
}

function joinTexts(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  return prompt.map((message) => {
    if (message.role !== 'user') return message;
    const texts = message.content.flatMap((part) => (part.type === 'text' ? [part.text] : []));
    if (texts.length < message.content.length) return message;
    return { ...message, content: [{ type: 'text', text: texts.join('\n') }] };
  });
}

function dropCacheMarks(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  return prompt.map((message) => ({ ...message, providerOptions: undefined }));
}

function renameOutputLimit({ maxOutputTokens, providerOptions, ...request }: ModelRequest): ModelRequest {
  const compatible = { ...providerOptions?.compatible, max_completion_tokens: maxOutputTokens };
  return { ...request, providerOptions: { ...providerOptions, compatible } };
}
