import type { Control } from '../protocol/computer.ts';
import type { Session } from '../protocol/session.ts';
import { anchorsOf } from '../provenance/anchors.ts';
import type { Dependencies } from './dependencies.ts';
import type { SessionRecord } from './records.ts';

/** Sessions as the API shows them. */
export async function summarize(
  { db, billing }: Dependencies,
  records: SessionRecord[],
  controlOf: (id: string) => Control | undefined,
): Promise<Session[]> {
  // Copied first: a live record changes while the ledger is read, and its status must not run ahead of its totals.
  const copies = records.map((record) => ({ ...record }));
  const ids = copies.map((record) => record.id);
  const [totals, anchors] = await Promise.all([billing.totals(ids), anchorsOf(db, ids)]);
  return copies.map((record) => {
    const control = record.endedAt ? undefined : controlOf(record.id);
    return {
      id: record.id,
      agent: { id: record.agentId, name: record.agentName },
      tier: record.tier,
      isolation: record.isolation,
      drivenBy: record.drivenBy,
      task: record.task,
      visibility: record.visibility,
      status: record.status,
      endReason: record.endReason,
      result: record.result,
      error: record.error,
      ...(totals.get(record.id) ?? { minutesBilled: 0, charged: '0', currency: null }),
      testMoney: billing.testMoney,
      paidUntil: iso(record.paidUntil),
      needsHuman: control?.needsHuman() ?? null,
      control: control?.state() ?? { holder: null, waiting: [] },
      anchors: anchors.get(record.id) ?? [],
      createdAt: record.createdAt.toISOString(),
      startedAt: iso(record.startedAt),
      endedAt: iso(record.endedAt),
      retainedUntil: iso(record.retainedUntil),
    };
  });
}

const iso = (time: Date | null): string | null => time?.toISOString() ?? null;
