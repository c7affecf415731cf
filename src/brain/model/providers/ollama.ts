import { z } from 'zod';
import { isRecord, parseJson } from '../../../base/json.ts';
import { type Environment, readVariable } from './provider.ts';

/** This holds a history at its limit. Ollama's own default is 4,096 on most machines. */
const CONTEXT_TOKENS = 32_768;
const CHAT_PATH = /\/v1\/chat\/completions$/;

interface ChatMessage {
  role: string;
  content: string | null | { text?: string; image_url?: { url: string } }[];
  reasoning_content?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

interface ChatRequest {
  model: string;
  messages: ChatMessage[];
  tools?: unknown[];
  max_tokens?: number;
  temperature?: number;
  reasoning_effort?: string;
}

const NativeCall = z.object({
  id: z.string().optional(),
  function: z.object({ name: z.string(), arguments: z.unknown() }),
});

const NativeReply = z.object({
  message: z.object({
    content: z.string(),
    thinking: z.string().optional(),
    tool_calls: z.array(NativeCall).nullish(),
  }),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().optional(),
});

/**
 * Sends Chat Completions requests to Ollama's own API. Its compatible one cannot set the context's size, and drops the
 * oldest messages without a word when they do not fit, the task first.
 */
export function throughOllama(send: typeof fetch, env: Environment): typeof fetch {
  const chosen = Number(readVariable(env, 'OLLAMA_CONTEXT_LENGTH'));
  const contextTokens = Number.isInteger(chosen) && chosen > 0 ? chosen : CONTEXT_TOKENS;
  return async (url, init) => {
    const body = JSON.stringify(toNative(JSON.parse(String(init?.body)), contextTokens));
    const response = await send(String(url).replace(CHAT_PATH, '/api/chat'), { ...init, body });
    const reply = NativeReply.safeParse(parseJson(await response.clone().text())).data;
    return response.ok && reply ? Response.json(fromNative(reply)) : response;
  };
}

/** Turns to Ollama's own API once a server that was named as `openai-compatible` has shown that it is Ollama. */
export function noticingOllama(send: typeof fetch, env: Environment): typeof fetch {
  let settled: typeof fetch | undefined;
  return async (url, init) => {
    if (settled || !CHAT_PATH.test(String(url))) return (settled ?? send)(url, init);
    const response = await send(url, init);
    if (!response.ok) return response;
    const reply = parseJson(await response.clone().text());
    let isOllama = isRecord(reply) && reply.system_fingerprint === 'fp_ollama';
    if (isOllama) {
      // A gateway passes the fingerprint on, but does not serve Ollama's own API.
      const version = await send(String(url).replace(CHAT_PATH, '/api/version'), {
        ...init,
        method: 'GET',
        body: null,
      });
      const told = parseJson(await version.text());
      isOllama = isRecord(told) && Object.keys(told).join() === 'version';
    }
    settled = isOllama ? throughOllama(send, env) : send;
    // The first reply may already be to a prompt that was cut.
    return isOllama ? settled(url, init) : response;
  };
}

function toNative(request: ChatRequest, contextTokens: number): object {
  const { model, messages, tools, max_tokens, temperature, reasoning_effort } = request;
  return {
    model,
    messages: messages.map((message, index) => toNativeMessage(message, messages.slice(0, index))),
    tools,
    think: reasoning_effort,
    stream: false,
    truncate: false,
    shift: false,
    options: { num_ctx: contextTokens, num_predict: max_tokens, temperature },
  };
}

function toNativeMessage(message: ChatMessage, earlier: ChatMessage[]): object {
  const { role, content, reasoning_content, tool_calls, tool_call_id } = message;
  const parts = Array.isArray(content) ? content : [{ text: content ?? '' }];
  const images = parts.flatMap(({ image_url }) => image_url?.url.replace(/^data:[^,]*,/, '') ?? []);
  const answered = earlier.flatMap((other) => other.tool_calls ?? []).findLast(({ id }) => id === tool_call_id);
  return {
    role,
    content: parts.map(({ text = '' }) => text).join(''),
    images: images.length > 0 ? images : undefined,
    thinking: reasoning_content,
    tool_calls: tool_calls?.map(({ id, function: { name, arguments: input } }) => ({
      id,
      function: { name, arguments: parseJson(input) },
    })),
    tool_call_id,
    tool_name: answered?.function.name,
  };
}

function fromNative({ message, done_reason, prompt_eval_count, eval_count }: z.infer<typeof NativeReply>): object {
  const calls = message.tool_calls?.map(({ id, function: { name, arguments: input } }) => ({
    id,
    function: { name, arguments: JSON.stringify(input ?? {}) },
  }));
  const answer = { content: message.content, reasoning_content: message.thinking, tool_calls: calls };
  return {
    choices: [{ message: answer, finish_reason: done_reason }],
    usage: { prompt_tokens: prompt_eval_count, completion_tokens: eval_count },
  };
}
