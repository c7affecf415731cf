/** Each provider's wire format: where it listens, what it refuses, and how it answers. */

const bearer = (headers) => headers.authorization?.replace(/^Bearer /, '');

/** A call's `input` may be text, to send arguments that are not JSON. */
const argumentText = (input) => (typeof input === 'string' ? input : JSON.stringify(input));

function unanswered(callIds, resultIds) {
  if (callIds.join() === resultIds.join()) return undefined;
  return `Every tool call needs its result, in order: calls ${callIds}, results ${resultIds}`;
}

const openAiError = (status, message) => ({
  error: {
    message,
    type: status >= 500 ? 'server_error' : 'invalid_request_error',
    param: null,
    code: { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }[status] ?? null,
  },
});

const anthropic = {
  path: /\/messages$/,
  key: (headers) => headers['x-api-key'],
  messages: (body) => body.messages,
  isReply: (message) => message.role === 'assistant',
  complaint(body, headers) {
    if (!headers['anthropic-version']) return 'anthropic-version: header is required';
    if (!body.max_tokens) return 'max_tokens: Field required';
    if (body.messages.at(-1).role !== 'user') return 'The conversation must end with a user message';
    if (JSON.stringify(body).split('"cache_control"').length > 5) return 'At most 4 blocks may have cache_control';
    if (body.tools.some((tool) => tool.input_schema.type !== 'object')) return 'input_schema.type: must be object';
    for (const [index, { content }] of body.messages.entries()) {
      if (content.length === 0 || content.some((block) => block.text?.trim() === ''))
        return 'Content must be non-empty';
      if (content.some((block) => block.type === 'thinking' && !block.signature)) return 'signature: Field required';
      const calls = content.filter((block) => block.type === 'tool_use');
      if (calls.some((block) => typeof block.input !== 'object')) return 'tool_use.input: must be a dictionary';
      const results = body.messages[index + 1]?.content.slice(0, calls.length) ?? [];
      const missing = unanswered(
        calls.map((block) => block.id),
        results.map((block) => block.tool_use_id),
      );
      if (missing) return missing;
    }
  },
  error(status, message) {
    const types = {
      400: 'invalid_request_error',
      401: 'authentication_error',
      429: 'rate_limit_error',
      529: 'overloaded_error',
    };
    return { type: 'error', error: { type: types[status] ?? 'api_error', message } };
  },
  reply({ text, calls, thinking, cutOff, refusal, usage }, body) {
    const ordinaryStop = calls.length > 0 ? 'tool_use' : 'end_turn';
    return {
      id: 'msg_scripted',
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [
        ...(thinking ? [{ type: 'thinking', thinking, signature: 'signed-reasoning' }] : []),
        ...(text ? [{ type: 'text', text }] : []),
        // This API never sends broken JSON: arguments that were cut off arrive empty.
        ...calls.map(({ id, name, input }) => ({
          type: 'tool_use',
          id: `toolu_${id}`,
          name,
          input: typeof input === 'string' ? {} : input,
        })),
      ],
      stop_reason: (refusal && 'refusal') || (cutOff === true ? 'max_tokens' : cutOff) || ordinaryStop,
      stop_sequence: null,
      usage: {
        input_tokens: usage.input - usage.cached,
        cache_creation_input_tokens: 0,
        cache_read_input_tokens: usage.cached,
        output_tokens: usage.output,
      },
    };
  },
};

const openai = {
  path: /\/responses$/,
  key: bearer,
  messages: (body) => body.input,
  isReply: (item) => item.role === 'assistant' || item.type === 'function_call',
  complaint(body) {
    const ofType = (type) => body.input.filter((item) => item.type === type);
    if (body.store === false && ofType('item_reference').length > 0)
      return 'Items are not persisted when store is false';
    return unanswered(
      ofType('function_call').map((item) => item.call_id),
      ofType('function_call_output').map((item) => item.call_id),
    );
  },
  error: openAiError,
  reply({ text, calls, thinking, cutOff, refusal, usage }, body) {
    const part = refusal ? { type: 'refusal', refusal } : text && { type: 'output_text', text, annotations: [] };
    return {
      id: 'resp_scripted',
      object: 'response',
      created_at: 1_700_000_000,
      status: cutOff ? 'incomplete' : 'completed',
      error: null,
      incomplete_details: cutOff ? { reason: 'max_output_tokens' } : null,
      model: body.model,
      output: [
        ...(thinking
          ? [
              {
                type: 'reasoning',
                id: 'rs_1',
                summary: body.reasoning?.summary ? [{ type: 'summary_text', text: thinking }] : [],
                encrypted_content: 'signed-reasoning',
              },
            ]
          : []),
        ...(part ? [{ type: 'message', id: 'msg_1', status: 'completed', role: 'assistant', content: [part] }] : []),
        ...calls.map(({ id, name, input }) => ({
          type: 'function_call',
          id: `fc_${id}`,
          call_id: `call_${id}`,
          name,
          arguments: argumentText(input),
          status: 'completed',
        })),
      ],
      usage: {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: usage.cached },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: usage.input + usage.output,
      },
    };
  },
};

const google = {
  path: /\/models\/[^/]+:generateContent$/,
  key: (headers) => headers['x-goog-api-key'],
  messages: (body) => body.contents,
  isReply: (content) => content.role === 'model',
  complaint(body) {
    for (const [index, { parts }] of body.contents.entries()) {
      if (parts.length === 0) return 'contents.parts must not be empty';
      const missing = unanswered(
        parts.flatMap((part) => part.functionCall?.name ?? []),
        body.contents[index + 1]?.parts.flatMap((part) => part.functionResponse?.name ?? []) ?? [],
      );
      if (missing) return missing;
    }
  },
  error(code, message) {
    const statuses = { 400: 'INVALID_ARGUMENT', 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED', 503: 'UNAVAILABLE' };
    return { error: { code, message, status: statuses[code] ?? 'INTERNAL' } };
  },
  reply({ text, calls, thinking, cutOff, refusal, usage }, body) {
    const usageMetadata = {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    };
    if (refusal) return { promptFeedback: { blockReason: 'PROHIBITED_CONTENT' }, usageMetadata };
    if (calls.some(({ input }) => typeof input === 'string')) {
      return { candidates: [{ content: {}, finishReason: 'MALFORMED_FUNCTION_CALL', index: 0 }], usageMetadata };
    }
    const parts = [
      ...(thinking && body.generationConfig?.thinkingConfig?.includeThoughts
        ? [{ text: thinking, thought: true }]
        : []),
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, input }, index) => ({
        functionCall: { name, args: input },
        ...(thinking && index === 0 ? { thoughtSignature: 'signed-reasoning' } : {}),
      })),
    ];
    const candidate = { content: { role: 'model', parts }, finishReason: cutOff ? 'MAX_TOKENS' : 'STOP', index: 0 };
    return { candidates: [candidate], usageMetadata };
  },
};

const compatible = {
  path: /\/chat\/completions$/,
  key: bearer,
  messages: (body) => body.messages,
  isReply: (message) => message.role === 'assistant',
  complaint: (body) =>
    unanswered(
      body.messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? []),
      body.messages.flatMap((message) => message.tool_call_id ?? []),
    ),
  error: openAiError,
  reply({ text, calls, thinking, cutOff, refusal, usage }, body) {
    const toolCalls = calls.map(({ id, name, input }) => ({
      id: `call_${id}`,
      type: 'function',
      function: { name, arguments: argumentText(input) },
    }));
    const message = {
      role: 'assistant',
      content: text ?? null,
      ...(thinking ? { reasoning_content: 'signed-reasoning' } : {}),
      ...(calls.length > 0 ? { tool_calls: toolCalls } : {}),
    };
    const ordinaryStop = calls.length > 0 ? 'tool_calls' : 'stop';
    return {
      id: 'chatcmpl-scripted',
      object: 'chat.completion',
      created: 1_700_000_000,
      model: body.model,
      choices: [
        { index: 0, message, finish_reason: (refusal && 'content_filter') || (cutOff && 'length') || ordinaryStop },
      ],
      usage: {
        prompt_tokens: usage.input,
        prompt_tokens_details: { cached_tokens: usage.cached },
        completion_tokens: usage.output,
        total_tokens: usage.input + usage.output,
      },
    };
  },
};

export const FORMATS = { anthropic, openai, google, 'openai-compatible': compatible };
