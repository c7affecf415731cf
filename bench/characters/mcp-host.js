import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

/** Starts an MCP server that is written for Node, as a host does. */
export async function connectHost(args, home, env) {
  const host = new Client({ name: 'bench', version: '1' });
  const options = { command: process.execPath, args, cwd: home, stderr: 'ignore' };
  await host.connect(new StdioClientTransport({ ...options, env: { HOME: home, DO_NOT_TRACK: '1', ...env } }));
  return {
    async use(name, input) {
      const answer = await host.callTool({ name, arguments: input }, undefined, { timeout: 180_000 });
      const text = answer.content.map((part) => part.text ?? '').join('\n');
      if (answer.isError) throw new Error(text);
      return { text, data: answer._meta?.['agent-computer/data'] };
    },
    close: () => host.close(),
  };
}
