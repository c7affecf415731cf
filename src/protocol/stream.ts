import type { SessionEvent } from './event.ts';
import type { SignedCheckpoint } from './proofs.ts';

export interface StreamFrame {
  ts: number;
  /** A whole data URL. */
  data: string;
  /** The last step, in words. */
  activity: string;
  type: 'screenshot';
  agentId: string;
  /** The size is in the coordinates that actions use. */
  width: number;
  height: number;
}

/** The server-sent events of a session's stream. */
export type StreamMessage =
  | { event: 'open'; data: { sessionId: string; agentId: string; agentName: string; ts: number } }
  | { event: 'frame'; data: StreamFrame }
  | { event: 'event'; data: SessionEvent }
  | { event: 'checkpoint'; data: SignedCheckpoint }
  | { event: 'ping'; data: Record<string, never> };
