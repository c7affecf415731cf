import type { Frame } from '../ports/picture.ts';
import type { LoggedEvent } from '../provenance/event-log.ts';

/** A node repeats its subscriptions this often, so they survive a restart of Redis. */
export const RESUBSCRIBE_MS = 2000;

export const subscriptionChannel = (nodeId: string): string => `demand:${nodeId}`;
export const sessionChannel = (sessionId: string): string => `session:${sessionId}`;

/** What one node's viewers want of a session that another runs. */
export interface Subscription {
  sessionId: string;
  from: string;
  /** The last event that the node has, or null if nobody follows the log. */
  after: number | null;
  /** The rate is 0 if nobody wants frames. */
  fps: number;
  /** The time of the newest frame that the node has. */
  seenTs: number | null;
  watchers: number;
}

export type Relayed = { kind: 'event'; event: LoggedEvent } | { kind: 'frame'; frame: Frame; activity: string };

/** Writes one line of JSON, and then a frame's bytes as they are. */
export function encodeRelayed(message: Relayed): Buffer {
  if (message.kind === 'event') return Buffer.from(`${JSON.stringify(message)}\n`);
  const { bytes, ...frame } = message.frame;
  return Buffer.concat([Buffer.from(`${JSON.stringify({ ...message, frame })}\n`), bytes]);
}

export function decodeRelayed(encoded: Buffer): Relayed {
  const end = encoded.indexOf('\n');
  const message: Relayed = JSON.parse(encoded.toString('utf8', 0, end));
  if (message.kind === 'frame') message.frame.bytes = encoded.subarray(end + 1);
  return message;
}
