import type { FrameFeed } from '../media/frame-feed.ts';
import type { SessionMedia } from '../media/media.ts';
import type { SignedCheckpoint } from '../protocol/proofs.ts';
import type { Session } from '../protocol/session.ts';
import type { EventLog } from '../provenance/event-log.ts';

/** What a stream needs of an open session, whether this node runs it or another. */
export interface Watchable {
  readonly frames: Pick<FrameFeed, 'follow'>;
  readonly log: Pick<EventLog, 'follow' | 'size'>;
  readonly media: Pick<SessionMedia, 'admitViewer'>;
  /** The last step, in words. */
  readonly activity: string;
  checkpoint(): Promise<SignedCheckpoint>;
}

/** What an open session's summary says that the database does not know. */
export type LiveState = Pick<Session, 'control' | 'needsHuman' | 'watchers' | 'heldBecause'>;
