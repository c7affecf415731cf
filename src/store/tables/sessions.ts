import type { Generated } from 'kysely';
import type { Isolation, Tier } from '../../protocol/computer-settings.ts';
import type { Result } from '../../protocol/result.ts';
import type { DrivenBy, EndReason, Outcome, Session, SessionStatus, Visibility } from '../../protocol/session.ts';
import type { Delivery } from '../../protocol/webhook.ts';
import type { Json, NullableJson } from './columns.ts';

export interface SessionTables {
  sessions: {
    id: string;
    accountId: string | null;
    /** Set if one of the account's agents hired it, with its own key. */
    hirerAgentId: string | null;
    /** The paying address, if the session is paid over x402. */
    payer: string | null;
    agentId: string;
    agentName: string;
    /** Set if it is a room's computer. It stays when the room is deleted. */
    roomId: string | null;
    /** The id of the run that hired it, which reports the work as a whole. */
    partOf: string | null;
    nodeId: string;
    tier: Tier;
    isolation: Isolation | null;
    /** Set if its browser's requests are signed, with this key of the agent. */
    requestKeyId: string | null;
    drivenBy: DrivenBy;
    /** Whether the hire brought a task or a playbook. */
    hasJob: Generated<boolean>;
    task: string | null;
    startUrl: string | null;
    sealedWebhook: string | null;
    visibility: Visibility;
    maxSpendUsd: string | null;
    maxDurationS: number | null;
    screen: NullableJson<NonNullable<Session['screen']>>;
    /** `declined` by the hirer; `none` if the server could make none; `on` until the session ends; `unfinished` while only its frames exist. */
    recording: Generated<'declined' | 'none' | 'on' | 'unfinished' | 'kept' | 'expired'>;
    recordingStartedAt: Date | null;
    recordingExpiresAt: Date | null;
    status: SessionStatus;
    outcome: Outcome | null;
    endReason: EndReason | null;
    result: NullableJson<Result>;
    error: NullableJson<Session['error']>;
    createdAt: Date;
    startedAt: Date | null;
    paidUntil: Date | null;
    endedAt: Date | null;
    retainedUntil: Date | null;
    sweptAt: Date | null;
    /** When the log's retention ends. Null keeps it until the hirer deletes it. */
    eraseAt: Date | null;
    erasedAt: Date | null;
    /** Set when the session is erased, in place of the receipt. */
    receiptHash: string | null;
  };
  /** Webhooks and e-mails, sent or still to send. */
  deliveries: {
    id: string;
    sessionId: string | null;
    /** Null for the session's own webhook. */
    channelId: string | null;
    type: Delivery['type'];
    data: Json<object>;
    state: Generated<Delivery['state']>;
    attempts: Generated<number>;
    problem: string | null;
    createdAt: Date;
    dueAt: Date;
  };
  /** Stored answers to requests with an `Idempotency-Key`. The answer is null while the first request runs. */
  answers: {
    scope: string;
    key: string;
    requestDigest: string;
    paymentId: string | null;
    nodeId: string;
    /** Empty once the session that it spoke of is erased. */
    sealedAnswer: string | null;
    sessionId: string | null;
    createdAt: Date;
  };
}
