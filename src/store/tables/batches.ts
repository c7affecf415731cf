import type { Generated } from 'kysely';
import type { Tier } from '../../protocol/computer-settings.ts';
import type { BatchStatus, RowState, StopReason } from '../../protocol/row-batch.ts';
import type { NullableJson } from './columns.ts';

export interface BatchTables {
  batches: {
    id: string;
    accountId: string;
    name: string;
    /** A keyed hash of the job and its rows, by which a repeated request finds this batch. */
    digest: string;
    /** What its computers are hired with. Null once no row can be run any more. */
    sealedTerms: string | null;
    /** Whether the terms hold secrets or files, which go at `retainedUntil`. */
    holdsSecrets: boolean;
    sealedColumns: string;
    tier: Tier;
    windowed: boolean;
    parallel: number;
    maxSpendUsd: string | null;
    status: BatchStatus;
    stopReason: NullableJson<StopReason>;
    /** The server that runs its rows, or null if none does. */
    nodeId: string | null;
    createdAt: Date;
    endedAt: Date | null;
    retainedUntil: Date | null;
    eraseAt: Date | null;
  };
  batchRows: {
    batchId: string;
    line: number;
    sealedCells: string;
    state: Generated<RowState>;
    /** Each claim raises it, and a runner may write only under the number that it claimed. */
    attempts: Generated<number>;
    /** Stored before this attempt's first submit is delivered. */
    hasSubmitted: Generated<boolean>;
    sessionId: string | null;
    seq: number | null;
    sealedResult: string | null;
    endedAt: Date | null;
  };
  batchSessions: {
    sessionId: string;
    batchId: string;
    /** The price of a minute, in millionths of a dollar. */
    minuteUsd: string;
    /** The minutes that count against the cap: those set aside, or once it is settled, those billed. */
    minutes: number;
    isSettled: Generated<boolean>;
    /** Whether its rows' results are gone, because the session was erased. */
    isErased: Generated<boolean>;
    position: Generated<string>;
  };
}
