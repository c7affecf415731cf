import type {
  LanguageModelV2,
  LanguageModelV2Content,
  LanguageModelV2Message,
  LanguageModelV2ToolResultPart,
  LanguageModelV3Content,
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
} from '@ai-sdk/provider';
import { isRecord } from '../../../base/json.ts';
import type { Message, Question } from './messages.ts';

export interface Server {
  ask(question: Omit<Question, 'type' | 'id'>): Promise<LanguageModelV3Content[]>;
  tell(message: Message): void;
}

export function createRelayedModel(server: Server): LanguageModelV2 {
  return {
    specificationVersion: 'v2',
    provider: 'agent-computer',
    modelId: 'session',
    supportedUrls: {},
    doStream: () => Promise.reject(new Error("A session's model does not stream.")),
    async doGenerate({ prompt, tools: offered = [], toolChoice, responseFormat }) {
      const tools = offered.filter((tool) => tool.type === 'function');
      const demand = toolChoice?.type === 'tool' ? toolChoice.toolName : undefined;
      const schema = responseFormat?.type === 'json' ? responseFormat.schema : undefined;
      const purpose = demand === 'done' ? 'verdict' : tools.length > 0 ? 'step' : 'detail';
      const answer = await server.ask({ purpose, prompt: prompt.flatMap(toVersion3), tools, demand, schema });

      // Stagehand takes any call named `done` for success, even where it offered no such tool.
      const content = answer
        .filter((part) => part.type === 'text' || part.type === 'reasoning' || part.type === 'tool-call')
        .filter((part) => purpose === 'verdict' || part.type !== 'tool-call' || part.toolName !== 'done');
      const calls = content.filter((part) => part.type === 'tool-call');
      if (purpose === 'step') {
        const thought = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
        const inWords = calls.map(({ toolName, input }) => `${toolName} ${input}`).join(', ');
        server.tell({ type: 'chose', thought: thought.trim(), calls: inWords || 'to finish' });
      }
      // The server counts the tokens.
      const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
      const finishReason = calls.length > 0 ? 'tool-calls' : 'stop';
      return { content: content as LanguageModelV2Content[], finishReason, usage, warnings: [] };
    },
  };
}

/** The versions differ only in a tool's pictures. Chat Completions takes none, so they follow as the user's. */
function toVersion3(message: LanguageModelV2Message): LanguageModelV3Message[] {
  if (message.role === 'assistant') {
    // Arguments that were not JSON stay in the history as text, which Anthropic refuses.
    const content = message.content.map((part) =>
      part.type === 'tool-call' && !isRecord(part.input) ? { ...part, input: {} } : part,
    );
    return [{ ...message, content } as LanguageModelV3Message];
  }
  if (message.role !== 'tool') return [message as LanguageModelV3Message];
  const results: LanguageModelV3Message = { role: 'tool', content: message.content.map(asText) };
  const pictures = message.content
    .flatMap(({ output }) => (output.type === 'content' ? output.value : []))
    .filter((part) => part.type === 'media')
    .map(({ mediaType, data }): LanguageModelV3FilePart => ({ type: 'file', mediaType, data }));
  return pictures.length > 0 ? [results, { role: 'user', content: pictures }] : [results];
}

function asText(result: LanguageModelV2ToolResultPart): LanguageModelV3ToolResultPart {
  const { output } = result;
  if (output.type !== 'content') return { ...result, output };
  const value = output.value.map((part) => (part.type === 'text' ? part.text : 'The screenshot follows.')).join('\n');
  return { ...result, output: { type: 'text', value } };
}
