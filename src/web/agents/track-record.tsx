import type { VNode } from 'preact';
import type { DiaryEntry } from '../../protocol/proofs.ts';
import { get } from '../api.ts';
import { when } from '../format.ts';
import { type Paged, usePaged } from '../loading.ts';
import { Card } from '../ui/layout.tsx';
import { Await, Empty, Pager } from '../ui/states.tsx';

interface Feedback {
  score: number;
  comment: string | null;
  receiptHash: string;
  byOwner: boolean;
  createdAt: string;
}

const PAYLOAD_CHARS = 300;

function useList<Row>(path: string, field: string): Paged<Row> {
  return usePaged(async (cursor) => {
    const page = await get<Record<string, Row[]> & { next?: string }>(path, { limit: 8, cursor });
    return { rows: page[field] ?? [], next: page.next };
  });
}

function Rows<Row>({ paged, empty, row }: { paged: Paged<Row>; empty: VNode; row(row: Row): VNode }): VNode {
  return (
    <>
      <Await loaded={paged}>{(rows) => (rows.length > 0 ? <ul class="rows">{rows.map(row)}</ul> : empty)}</Await>
      <Pager paged={paged} />
    </>
  );
}

export function FeedbackCard({ agentId }: { agentId: string }): VNode {
  const row = ({ score, comment, receiptHash, byOwner, createdAt }: Feedback): VNode => (
    <li key={receiptHash}>
      <div class="row wrap">
        <strong>{score} of 100</strong>
        {byOwner && <span class="badge">By its owner, not counted</span>}
        <time class="muted small push">{when(createdAt)}</time>
      </div>
      {comment && <p class="prose">{comment}</p>}
    </li>
  );
  return (
    <Card title="Feedback" hint="Each is tied to one receipt.">
      <Rows
        paged={useList(`/api/agents/${agentId}/feedback`, 'feedback')}
        row={row}
        empty={<Empty title="No feedback yet" />}
      />
    </Card>
  );
}

export function DiaryCard({ agentId }: { agentId: string }): VNode {
  const row = ({ id, type, payload, created_at }: DiaryEntry): VNode => (
    <li key={id}>
      <div class="row spread">
        <strong class="clip">{type}</strong>
        <time class="muted small nowrap">{when(created_at)}</time>
      </div>
      <code class="muted clip block">{JSON.stringify(payload).slice(0, PAYLOAD_CHARS)}</code>
    </li>
  );
  return (
    <Card title="Diary" hint="Signed by the agent's key. It holds the hashes of receipts, never tasks.">
      <Rows
        paged={useList(`/api/agents/${agentId}/diary`, 'entries')}
        row={row}
        empty={<Empty title="Nothing written yet" />}
      />
    </Card>
  );
}
