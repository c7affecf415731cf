/**
 * The dialects of hosted and local model servers, each with the refusals that its docs, its source or its users report.
 * They have the form of `FORMATS`, and `complaint` may return a whole error.
 */
import { FORMATS } from './model-formats.ts';

const { anthropic, openai, google, 'openai-compatible': chat } = FORMATS;
export const SIGNATURE = 'signed-reasoning';

const repliesIn = (body) => body.messages.filter(({ role }) => role === 'assistant');
const hasPicture = (body) => JSON.stringify(body.messages).includes('"image_url"');
const hasStrict = (body) => JSON.stringify(body.tools ?? body.toolConfig).includes('"strict"');
const flatError = (status, message) => ({ object: 'error', message, type: 'invalid_request_error', code: `${status}` });

/** A dialect of Chat Completions. `amend` changes the message of a reply that has reasoning. */
function chatDialect({ complaint, amend = () => {}, ...rest }) {
  return {
    ...chat,
    ...rest,
    complaint: (body, ...others) => chat.complaint(body) ?? complaint(body, ...others),
    reply(scripted, body) {
      const reply = chat.reply({ ...scripted, thinking: undefined }, body);
      if (scripted.thinking) amend(reply.choices[0].message, scripted.thinking);
      return reply;
    },
  };
}

const routerError = (code, message) => ({ error: { code, message } });

const openrouter = chatDialect({
  error: (code, message) => ({
    error: { code, message: 'Provider returned error', metadata: { raw: JSON.stringify(flatError(code, message)) } },
  }),
  complaint(body) {
    const noEndpoints = (what) => ({ status: 404, body: routerError(404, `No endpoints found that support ${what}`) });
    if (body.model.includes('text-only') && hasPicture(body)) return noEndpoints('image input');
    if (body.model.includes('text-only') && body.tool_choice) return noEndpoints("the provided 'tool_choice' value.");
    const isUnsigned = ({ tool_calls, reasoning_details }) => tool_calls && reasoning_details?.[0].data !== SIGNATURE;
    if (body.model.includes('gemini') && repliesIn(body).some(isUnsigned))
      return 'Function call is missing a thought_signature in functionCall parts.';
  },
  amend(message, thinking) {
    message.reasoning = thinking;
    message.reasoning_details = [
      { type: 'reasoning.encrypted', data: SIGNATURE, format: 'google-gemini-v1', index: 0 },
    ];
  },
});

const gemini = chatDialect({
  error: (code, message) => [google.error(code, message)],
  complaint(body) {
    const firstCalls = repliesIn(body).flatMap(({ tool_calls }) => tool_calls?.[0] ?? []);
    if (firstCalls.some((made) => made.extra_content?.google.thought_signature !== SIGNATURE))
      return 'Function call is missing a thought_signature in functionCall parts.';
  },
  amend(message) {
    message.tool_calls[0].extra_content = { google: { thought_signature: SIGNATURE } };
  },
});

const groq = chatDialect({
  complaint(body) {
    const at = body.messages.findIndex((message) => 'reasoning_content' in message);
    if (at >= 0) {
      const rule = `('messages.${at}' : property 'reasoning_content' is unsupported)`;
      return `'messages.${at}' : for 'role:assistant' the following must be satisfied[${rule}]`;
    }
    const listed = body.messages.findIndex(({ content }) => Array.isArray(content));
    if (body.model.includes('text-only') && listed >= 0) return `messages[${listed}].content must be a string`;
  },
  amend: (message, reasoning) => Object.assign(message, { reasoning }),
});

const cerebras = chatDialect({
  error: (_status, message) => ({ message, type: 'invalid_request_error', param: 'x', code: 'wrong_api_format' }),
  complaint(body) {
    const at = body.messages.findIndex((message) => 'reasoning_content' in message);
    const field = `messages.${at}.assistant.reasoning_content`;
    if (at >= 0) return `${field}: property '${field}' is unsupported`;
  },
  amend: (message, reasoning) => Object.assign(message, { reasoning }),
});

const mistral = chatDialect({
  error: flatError,
  complaint({ messages }) {
    const at = messages.findIndex((message) => 'reasoning_content' in message);
    const loc = ['body', 'messages', at, 'assistant', 'reasoning_content'];
    const detail = [{ type: 'extra_forbidden', loc, msg: 'Extra inputs are not permitted' }];
    if (at >= 0) return { status: 422, body: flatError(422, { detail }) };
    if (messages.some(({ role }, index) => role === 'user' && messages[index - 1]?.role === 'tool'))
      return "Unexpected role 'user' after role 'tool'";
    if (messages.some(({ role, content, tool_calls }) => role === 'assistant' && !content && !tool_calls))
      return 'Assistant message must have either content or tool_calls, but not none.';
  },
  amend(message, text) {
    message.content = [{ type: 'thinking', thinking: [{ type: 'text', text }] }];
  },
});

const azureDeployment = chatDialect({
  path: /^\/openai\/deployments\/[^/]+\/chat\/completions\?api-version=[\w-]+$/,
  complaint(body) {
    if ('max_tokens' in body)
      return "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
  },
});

const azure = { ...openai, path: /^\/openai\/v1\/responses$/, key: (headers) => headers['api-key'] };

/** Converse, the one API for every model on Bedrock. */
const bedrock = {
  ...anthropic,
  path: /^\/model\/[^/]+\/converse$/,
  key: ({ authorization }) => /^Bearer (.+)|Credential=([^/]+)/.exec(authorization).slice(1).join(''),
  error: (_status, message) => ({ message }),
  complaint(body) {
    if (hasStrict(body)) return 'tools.0.custom.strict: Extra inputs are not permitted';
    for (const [index, { role, content }] of body.messages.entries()) {
      if (role !== (index % 2 ? 'assistant' : 'user'))
        return 'A conversation must alternate between user and assistant';
      if (content.some(({ text }) => text?.trim() === '')) return 'The text field in the ContentBlock object is blank';
      if (content.some(({ reasoningContent }) => reasoningContent && !reasoningContent.reasoningText.signature))
        return 'thinking.signature: Field required';
      const answered = body.messages[index + 1]?.content.map(({ toolResult }) => toolResult?.toolUseId) ?? [];
      if (content.some(({ toolUse }) => toolUse && !answered.includes(toolUse.toolUseId)))
        return 'Expected toolResult blocks';
    }
  },
  reply: ({ text, calls, thinking, usage }) => ({
    output: {
      message: {
        role: 'assistant',
        content: [
          ...(thinking ? [{ reasoningContent: { reasoningText: { text: thinking, signature: SIGNATURE } } }] : []),
          ...(text ? [{ text }] : []),
          ...calls.map(({ id, name, input }) => ({ toolUse: { toolUseId: `tooluse_${id}`, name, input } })),
        ],
      },
    },
    stopReason: calls.length > 0 ? 'tool_use' : 'end_turn',
    usage: { inputTokens: usage.input, outputTokens: usage.output, totalTokens: usage.input + usage.output },
  }),
};

const vertexGemini = {
  ...google,
  key: (headers) => headers['x-goog-api-key'] ?? chat.key(headers),
  complaint(body) {
    const firstCalls = body.contents.flatMap(({ parts }) => parts.find(({ functionCall }) => functionCall) ?? []);
    if (firstCalls.some(({ thoughtSignature }) => thoughtSignature !== SIGNATURE))
      return 'Function call is missing a thought_signature in functionCall parts.';
    return google.complaint(body);
  },
};

const vertexClaude = {
  ...anthropic,
  path: /\/claude[^/]+:rawPredict$/,
  key: chat.key,
  complaint(body) {
    if (body.model) return 'model: Extra inputs are not permitted';
    if (hasStrict(body)) return 'tools.0.custom.strict: Extra inputs are not permitted';
    return anthropic.complaint(body, { 'anthropic-version': body.anthropic_version });
  },
};

/** A gateway to Claude, such as Databricks, which takes only the fields and betas that it knows. */
const claudeGateway = {
  ...anthropic,
  path: /^\/gateway\/v1\/messages$/,
  complaint(body, headers) {
    if (hasStrict(body)) return 'tools.0.custom.strict: Extra inputs are not permitted';
    const beta = headers['anthropic-beta'];
    if (beta?.includes('thinking')) return `Unexpected value(s) \`${beta}\` for the \`anthropic-beta\` header.`;
    return anthropic.complaint(body, headers);
  },
};

const ollamaNative = {
  ...chat,
  path: /^\/api\/chat$/,
  error: (_status, error) => ({ error }),
  complaint({ messages, tools, stream, truncate, options }) {
    if (stream !== false) return 'This stand-in does not stream';
    if (messages.some(({ content }) => typeof content !== 'string')) return 'json: cannot unmarshal array into string';
    if (messages.some(({ tool_calls }) => tool_calls?.some((made) => typeof made.function.arguments !== 'object')))
      return 'json: cannot unmarshal string into arguments';
    const isTooLong = JSON.stringify([messages, tools]).length / 4 > (options.num_ctx ?? 4096);
    if (isTooLong && truncate === false) return 'the input length exceeds the context length';
    if (isTooLong) dropOldest(messages);
  },
  reply: ({ text = '', calls, thinking, cutOff, usage }, body) => ({
    model: body.model,
    message: {
      role: 'assistant',
      content: text,
      thinking,
      tool_calls: calls.map(({ name, input }, index) => ({ function: { index, name, arguments: input } })),
    },
    done: true,
    done_reason: cutOff ? 'length' : 'stop',
    prompt_eval_count: usage.input,
    eval_count: usage.output,
  }),
};

/** Ollama says nothing when it leaves only the system's message and the last one. */
function dropOldest(messages) {
  messages.splice(1, messages.length - 2);
}

const ollamaCompatible = {
  ...chat,
  // The request is asked again of the native API, so the script is not spent on it.
  answerAside: (body) => ({
    ...chat.reply({ text: 'Hello.', calls: [], usage: { input: 1, cached: 0, output: 1 } }, body),
    system_fingerprint: 'fp_ollama',
  }),
};

const ollamaVersion = { path: /^\/api\/version$/, answerAside: () => ({ version: '0.24.0' }) };

export const DIALECTS = {
  openrouter: { openrouter },
  gemini: { gemini },
  groq: { groq },
  cerebras: { cerebras },
  mistral: { mistral },
  azure: { azure, azureDeployment },
  bedrock: { bedrock },
  vertex: { vertexGemini, vertexClaude },
  claudeGateway: { claudeGateway },
  ollama: { ollamaNative, ollamaCompatible, ollamaVersion },
};
