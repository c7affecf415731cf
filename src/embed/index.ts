export { type CaptureOptions, captureInput, type InputCapture } from './client/input-capture.ts';
export type { Point, ToScreen } from './client/pointer-capture.ts';
export type { Replay } from './client/replay.ts';
export type { Problem, SessionAddress } from './client/session-api.ts';
export { SessionView, type ViewOptions, type ViewState } from './client/session-view.ts';
export type { Takeover, TakeoverStatus } from './client/takeover.ts';
export { redeemTicket } from './client/tickets.ts';
export { type AgentSessionElement, type AgentSessionEvents, defineAgentSession } from './element/agent-session.ts';
