export * from './client/index.ts';
export { type AgentSessionElement, type AgentSessionEvents, defineAgentSession } from './element/agent-session.ts';
