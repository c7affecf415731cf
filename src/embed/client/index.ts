export { type CaptureOptions, captureInput, type InputCapture } from './input-capture.ts';
export type { Point, ToScreen } from './pointer-capture.ts';
export type { Replay } from './replay.ts';
export type { Problem, SessionAddress, Size, ViewedSession } from './session-api.ts';
export { SessionView, type Transport, type ViewOptions, type ViewState } from './session-view.ts';
export type { Takeover, TakeoverStatus } from './takeover.ts';
export { redeemTicket } from './tickets.ts';
