import { json } from 'node:stream/consumers';
import { listen } from './loopback.ts';

const MAX_SEARCHES = 20;
const USAGE = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

/** Claude Code and Codex ask only for streams, which the stand-in for our own brain does not send. */
const STREAMS = {
  '/v1/messages': {
    toolsOf: ({ tools = [] }) => tools,
    events(call, id) {
      const block = call ? { type: 'tool_use', id, name: call.tool.name, input: {} } : { type: 'text', text: '' };
      const delta = call
        ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
        : { type: 'text_delta', text: 'Done.' };
      return [
        {
          type: 'message_start',
          message: { id: `msg_${id}`, type: 'message', role: 'assistant', content: [], usage: USAGE },
        },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: USAGE },
        { type: 'message_stop' },
      ];
    },
  },
  '/v1/responses': {
    toolsOf: ({ tools = [] }) =>
      tools.flatMap((tool) => tool.tools?.map((inner) => ({ ...inner, namespace: tool.name })) ?? tool),
    events(call, id) {
      const { name, namespace } = call?.tool ?? {};
      const item = call
        ? { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(call.input) }
        : { type: 'message', role: 'assistant', id, content: [{ type: 'output_text', text: 'Done.' }] };
      return [
        { type: 'response.created', response: { id } },
        { type: 'response.output_item.done', item },
        { type: 'response.completed', response: { id, usage: USAGE } },
      ];
    },
  },
};

/** A model that makes these calls, each a tool's name with its input, and keeps the last request that offered them. */
export async function startHostModel(calls) {
  const seen = { tools: [], request: undefined };
  const server = await listen(async (request, response) => {
    const stream = STREAMS[request.url.split('?')[0]];
    if (!stream || request.method !== 'POST') return response.writeHead(404).end();
    const body = await json(request);
    const tools = stream.toolsOf(body);
    const count = (kind) => new Set(JSON.stringify(body).match(new RegExp(`"${kind}_\\d+"`, 'g'))).size;
    const find = (wanted) => tools.find(({ name }) => name?.endsWith(wanted));
    if (find('session_start') || !seen.request) Object.assign(seen, { tools, request: body });
    const [name, input] = calls[count('call')] ?? [];
    let [call, id] = [name && find(name) && { tool: find(name), input }, `call_${count('call')}`];
    // Claude Code offers a server's tools only once the model has searched for them.
    if (name && !call && find('ToolSearch') && count('search') < MAX_SEARCHES) {
      call = { tool: find('ToolSearch'), input: { query: `select:mcp__agent-computer__${name}` } };
      id = `search_${count('search')}`;
    }
    response.setHeader('content-type', 'text/event-stream');
    for (const event of stream.events(call, id))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  return { ...server, seen };
}
