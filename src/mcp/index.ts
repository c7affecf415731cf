export { type ComputerMcp, createMcpServer, type McpOptions } from './mcp-server.ts';
