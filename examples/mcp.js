// What an MCP host does: starts "agent-computer mcp" and calls its tools. With no server running, one starts by itself.
//   node examples/mcp.js https://example.com
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const main = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const host = new Client({ name: 'example', version: '1' });
await host.connect(new StdioClientTransport({ command: process.execPath, args: [main, 'mcp'], env: process.env }));

const started = await host.callTool({ name: 'session_start', arguments: { startUrl: process.argv[2] } });
console.log(started.content[0].text);

// Its sessions stop when the host goes.
await host.close();
