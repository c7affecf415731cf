export { AgentComputerError, type ErrorCode } from '../protocol/errors.ts';
export type { ServerOptions } from './settings.ts';
export { type Server, startServer } from './start-server.ts';
