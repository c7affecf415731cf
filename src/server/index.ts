export { AgentComputerError, type ErrorCode } from '../base/errors.ts';
export type { ServerOptions } from './config/settings.ts';
export { type Server, startServer } from './start.ts';
