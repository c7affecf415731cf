import { findReachedCap } from '../protocol/endings.ts';
import type { Session } from '../protocol/session.ts';
import { readAnchors } from '../provenance/anchors.ts';
import type { Dependencies } from './dependencies.ts';
import { describeRecording } from './recording.ts';
import type { SessionRecord } from './records.ts';
import type { LiveState } from './watchable.ts';

type Deps = Pick<Dependencies, 'billing' | 'clock' | 'db' | 'issuer' | 'logger' | 'media'>;

/** Builds sessions as the API shows them. */
export async function summarize(
  deps: Deps,
  records: SessionRecord[],
  readStates: (ids: string[]) => Promise<Map<string, LiveState>>,
): Promise<Session[]> {
  const { db, billing } = deps;
  // The records are copied first, because a live one changes while the ledger is read, and its status must not run ahead of its totals.
  const copies = records.map((record) => ({ ...record }));
  const ids = copies.map((record) => record.id);
  const [totals, anchors] = await Promise.all([billing.totals(ids), readAnchors(db, ids)]);
  const states = await readStates(copies.filter(({ endedAt }) => !endedAt).map(({ id }) => id));
  return copies.map((record) => {
    const state = states.get(record.id);
    return {
      id: record.id,
      agent: { id: record.agentId, name: record.agentName },
      roomId: record.roomId,
      tier: record.tier,
      isolation: record.isolation,
      drivenBy: record.drivenBy,
      task: record.task,
      visibility: record.visibility,
      status: record.status,
      outcome: record.outcome,
      endReason: record.endReason,
      ...findReachedCap(record.error),
      result: record.result,
      error: record.error,
      ...(totals.get(record.id) ?? { minutesBilled: 0, charged: '0', currency: null, testMoney: false }),
      paidUntil: iso(record.paidUntil),
      ...(state?.heldBecause && { heldBecause: state.heldBecause }),
      maxSpendUsd: record.maxSpendUsd,
      maxDurationS: record.maxDurationS,
      needsHuman: state?.needsHuman ?? null,
      control: state?.control ?? { holder: null, waiting: [] },
      screen: record.screen,
      watchers: state?.watchers ?? 0,
      recording: describeRecording(deps, record),
      anchors: anchors.get(record.id) ?? [],
      createdAt: record.createdAt.toISOString(),
      startedAt: iso(record.startedAt),
      endedAt: iso(record.endedAt),
      retainedUntil: iso(record.retainedUntil),
    };
  });
}

const iso = (time: Date | null): string | null => time?.toISOString() ?? null;
