import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';

/** What a program reads of a tool's result. */
export const dataOf = (result) => result._meta['agent-computer/data'];

export const textOf = (result) => result.content.map((block) => block.text ?? '').join('');

/** The official client, closed after the test, with `use(name, input)` to call a tool. */
export async function connectHost(transport, { name = 'test', capabilities } = {}) {
  const host = new Client({ name, version: '1' }, { capabilities });
  await host.connect(transport);
  onTestFinished(() => host.close());
  const use = (tool, input = {}, options = undefined) =>
    host.callTool({ name: tool, arguments: input }, undefined, options);
  return Object.assign(host, { use });
}

export function httpTransport(url, apiKey, options = {}) {
  const headers = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, ...options });
}
