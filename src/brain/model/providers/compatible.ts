import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { JSONValue, LanguageModelV3Message } from '@ai-sdk/provider';
import { z } from 'zod';
import type { Model, ModelReply } from '../model.ts';
import type { Connection } from './provider.ts';

const WithReasoningDetails = z.object({
  choices: z.array(z.object({ message: z.object({ reasoning_details: z.array(z.unknown()) }) })),
});

interface WireMessage {
  role: string;
  content: string | object[] | null;
  cache_control?: unknown;
}

/** Speaks Chat Completions, and carries from turn to turn the signatures that the library would drop. */
export function openCompatible(modelName: string, connection: Connection): Model['generate'] {
  const settings = { name: 'compatible', supportsStructuredOutputs: true, transformRequestBody: moveCacheMarks };
  const languageModel = createOpenAICompatible({ ...settings, ...connection })(modelName);
  // OpenRouter and gateways like it name Claude in this way, and cache only what is marked.
  const takesCacheMarks = /^~?anthropic\//.test(modelName);
  return async (request) => {
    const signed = request.prompt.map(returnSignatures);
    const prompt = takesCacheMarks ? signed.map(passCacheMark) : signed;
    return keepReasoningDetails(await languageModel.doGenerate({ ...request, prompt }));
  };
}

/** OpenRouter puts the signed reasoning of Claude, Gemini and GPT in `reasoning_details`. */
function keepReasoningDetails(reply: ModelReply): ModelReply {
  const details = WithReasoningDetails.safeParse(reply.response?.body).data?.choices[0]?.message.reasoning_details;
  if (!details) return reply;
  const providerMetadata = { compatible: { reasoningDetails: details as JSONValue[] } };
  return { ...reply, content: [{ type: 'reasoning', text: '', providerMetadata }, ...reply.content] };
}

function returnSignatures(message: LanguageModelV3Message): LanguageModelV3Message {
  if (message.role !== 'assistant') return message;
  // The library stores Gemini's signature under our name for the provider, and looks for it under Google's.
  const content = message.content.map((part) => {
    const thoughtSignature = part.providerOptions?.compatible?.thoughtSignature;
    return thoughtSignature ? { ...part, providerOptions: { google: { thoughtSignature } } } : part;
  });
  const details = content.map((part) => part.providerOptions?.compatible?.reasoningDetails).find(Boolean);
  if (!details) return { ...message, content };
  return {
    role: 'assistant',
    content: content.filter(({ type }) => type !== 'reasoning'),
    providerOptions: { openaiCompatible: { reasoning_details: details } },
  };
}

/** The library copies `openaiCompatible` options into the wire's message, from wherever it looks for that role. */
function passCacheMark(message: LanguageModelV3Message): LanguageModelV3Message {
  const mark = message.providerOptions?.anthropic?.cacheControl;
  if (!mark || message.role === 'assistant') return message;
  const providerOptions = { openaiCompatible: { cache_control: mark } };
  if (message.role === 'system') return { ...message, providerOptions };
  const markLast = <Part>(parts: Part[]): Part[] =>
    parts.map((part, index) => (index === parts.length - 1 ? { ...part, providerOptions } : part));
  if (message.role === 'user') return { ...message, content: markLast(message.content) };
  return { ...message, content: markLast(message.content) };
}

/** Only a tool's message is marked as a whole. In any other, the mark belongs to a part. */
function moveCacheMarks(body: Record<string, unknown>): Record<string, unknown> {
  const messages = (body.messages as WireMessage[]).map((message) => {
    const { cache_control, content: text, ...rest } = message;
    if (!cache_control || message.role === 'tool') return message;
    return { ...rest, content: [{ type: 'text', text, cache_control }] };
  });
  return { ...body, messages };
}
