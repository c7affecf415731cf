import type { LanguageModelV3Content, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { type Failure, mayBlamePictures } from '../../model/failure.ts';
import { type ModelReply, type ModelRequest, readReplyText } from '../../model/model.ts';
import { type ModelClient, NO_PICTURES } from '../../model/model-client.ts';
import type { RunContext } from '../../run-context.ts';
import type { Question } from './messages.ts';

const ANSWER_TOOL = 'answer';
const NO_PICTURE = { type: 'text', text: NO_PICTURES.forModel } as const;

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
    const adapt = (failure: Failure, request: ModelRequest): boolean => {
      if (failure.kind === 'rejected' && failure.blames !== 'pictures' && request.toolChoice) {
        this.#demandsCalls = false;
      } else if (mayBlamePictures(failure) && hasPictures(request.prompt)) {
        this.#sendsPictures = false;
        // The pictures may have been all that was wrong.
        this.#demandsCalls = true;
        run.log('notice', NO_PICTURES.notice);
      } else return false;
      return true;
    };
    const reply = await this.#client.ask(run, () => this.#buildRequest(question), adapt);
    return { ...reply, content: readAnswer(question, reply) };
  }

  #buildRequest({ prompt: asked, tools, demand, schema }: Question): ModelRequest {
    const prompt = mergeUserMessages(asked);
    // Providers' JSON modes each refuse some of the engines' schemas. A tool's parameters are taken everywhere.
    const description = 'Always give your answer by calling this.';
    const toolName = schema ? ANSWER_TOOL : demand;
    return {
      prompt: this.#sendsPictures ? prompt : withoutPictures(prompt),
      tools: schema ? [{ type: 'function', name: ANSWER_TOOL, description, inputSchema: schema }] : tools,
      // With one tool on offer this is the same as naming it, which some local servers do not understand.
      toolChoice: toolName && this.#demandsCalls ? { type: 'required' } : undefined,
    };
  }
}

function readAnswer({ schema }: Question, reply: ModelReply): LanguageModelV3Content[] {
  const { content, finishReason } = reply;
  // Arguments that were cut off can still parse, with half of the text to type.
  if (finishReason.unified === 'length') return [{ type: 'text', text: 'My reply was too long, and was cut off.' }];
  if (!schema) return content;
  const call = content.find((part) => part.type === 'tool-call');
  const said = readReplyText(reply);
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
