import type { Credentials } from '../accounts/credentials.ts';
import type { Clock } from '../base/clock.ts';
import type { Logger } from '../base/logger.ts';
import type { Engines, Models } from '../brain/index.ts';
import type { TokenLimit } from '../brain/model/token-budget.ts';
import type { Parse } from '../brain/parsing/parsers.ts';
import type { Billing } from '../commerce/billing.ts';
import type { GuardedFetch } from '../guard/guarded-fetch.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { Profiles } from '../library/profiles.ts';
import type { StoredSecrets } from '../library/stored-secrets.ts';
import type { MediaSettings } from '../media/media.ts';
import type { BlobStore } from '../ports/blob-store.ts';
import type { EndReason, Outcome } from '../protocol/session.ts';
import type { ReceiptDeps } from '../provenance/receipts.ts';
import type { Runtime } from '../runtime/index.ts';
import type { Heartbeat } from '../store/heartbeat.ts';
import type { ModelFloor } from './model-pricing.ts';
import type { SendMail } from './notices/mailer.ts';

/** The counts that sessions add to the operator's metrics. */
export interface SessionMetrics {
  minuteBilled(): void;
  sessionEnded(reason: EndReason, outcome: Outcome): void;
}

/** The layers that meet in a session, and this node's settings. Each module picks the members that it uses. */
export interface Dependencies extends ReceiptDeps {
  runtime: Runtime;
  media: MediaSettings;
  models: Models;
  engines: Engines;
  parse: Parse;
  billing: Billing;
  credentials: Credentials;
  profiles: Profiles;
  storedSecrets: StoredSecrets;
  sealer: Sealer;
  heartbeat: Heartbeat;
  /** Fetches URLs that hirers give, under the address policy. */
  egress: GuardedFetch;
  /** Undefined if the operator has named no mail server. */
  sendMail: SendMail | undefined;
  clock: Clock;
  logger: Logger;
  /** The id stays the same across restarts, so that a start can close what the last process left open. */
  nodeId: string;
  issuer: string;
  /** The store holds one folder of files for each session and room. */
  blobs: BlobStore;
  tally: SessionMetrics;
  minuteMs: number;
  tokenLimit: TokenLimit;
  modelFloor: ModelFloor;
  stepTimeoutMs: number;
  retentionMs: number;
  /** How long after its end a session is erased. Undefined keeps it until its hirer deletes it. */
  logRetentionMs: number | undefined;
}
