import type { LanguageModelV3Content, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { ModelReply, ModelRequest } from '../../model/model.ts';
import type { ModelClient } from '../../model/model-client.ts';
import type { RunContext } from '../../run-context.ts';
import type { Question } from './messages.ts';

const MAX_REPLY_TOKENS = 8192;
const ANSWER_TOOL = 'answer';
const NO_PICTURE = { type: 'text', text: 'Screenshots cannot be shown to you. Work from the text.' } as const;

/** Puts an engine's questions to the session's model, in the plain form that every provider takes. */
export class ModelRelay {
  readonly #client: ModelClient;
  #sendsPictures = true;
  #demandsCalls = true;

  constructor(client: ModelClient) {
    this.#client = client;
  }

  /** Throws `model_failed`. */
  async ask(question: Question, run: RunContext): Promise<ModelReply> {
    for (;;) {
      const request = this.#requestFor(question);
      const answer = await this.#client.ask(request, run);
      if ('reply' in answer) return { ...answer.reply, content: contentFor(question, answer.reply) };

      const { failure } = answer;
      const isDemandAtFault = failure.kind === 'rejected' && request.toolChoice !== undefined;
      if (isDemandAtFault) this.#demandsCalls = false;
      else if (failure.kind !== 'final' && hasPictures(request.prompt)) {
        this.#sendsPictures = false;
        // The pictures may have been all that was wrong.
        this.#demandsCalls = true;
        run.log('notice', 'The model took no screenshot, so it goes on with text alone.');
      } else throw this.#client.error(failure);
    }
  }

  #requestFor({ prompt: asked, tools, demand, schema }: Question): ModelRequest {
    const prompt = mergeUserMessages(asked);
    // Providers' JSON modes each refuse some of the engines' schemas. A tool's parameters are taken everywhere.
    const description = 'Always give your answer by calling this.';
    const toolName = schema ? ANSWER_TOOL : demand;
    return {
      prompt: this.#sendsPictures ? prompt : withoutPictures(prompt),
      tools: schema ? [{ type: 'function', name: ANSWER_TOOL, description, inputSchema: schema }] : tools,
      // With one tool on offer this is the same as naming it, which some local servers do not understand.
      toolChoice: toolName && this.#demandsCalls ? { type: 'required' } : undefined,
      maxOutputTokens: MAX_REPLY_TOKENS,
      providerOptions: { openai: { store: false } },
    };
  }
}

function contentFor({ schema }: Question, { content, finishReason }: ModelReply): LanguageModelV3Content[] {
  // Arguments that were cut off can still parse, with half of the text to type.
  if (finishReason.unified === 'length') return [{ type: 'text', text: 'My reply was too long, and was cut off.' }];
  if (!schema) return content;
  const call = content.find((part) => part.type === 'tool-call');
  const said = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  return [{ type: 'text', text: call?.input ?? said.slice(said.indexOf('{'), said.lastIndexOf('}') + 1) }];
}

/** Many local models' templates refuse two user messages in a row. */
function mergeUserMessages(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const merged: LanguageModelV3Prompt = [];
  for (const message of prompt) {
    const last = merged.at(-1);
    if (last?.role === 'user' && message.role === 'user') {
      merged[merged.length - 1] = { ...last, content: [...last.content, ...message.content] };
    } else merged.push(message);
  }
  return merged;
}

function hasPictures(prompt: LanguageModelV3Prompt): boolean {
  return prompt.some(({ role, content }) => role === 'user' && content.some(({ type }) => type === 'file'));
}

function withoutPictures(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  return prompt.map((message) =>
    message.role === 'user'
      ? { ...message, content: message.content.map((part) => (part.type === 'file' ? NO_PICTURE : part)) }
      : message,
  );
}
