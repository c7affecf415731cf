import type { VNode } from 'preact';
import type { DiaryEntry } from '../../protocol/proofs.ts';
import { formatTime } from '../format.ts';
import { type Paged, useList } from '../loading.ts';
import { Card } from '../ui/layout.tsx';
import { Await, Empty, Pager } from '../ui/states.tsx';

interface Feedback {
  score: number;
  comment: string | null;
  receiptHash: string;
  byOwner: boolean;
  createdAt: string;
}

const PAGE_ROWS = 8;
const PAYLOAD_CHARS = 300;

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
        <time class="muted small push">{formatTime(createdAt)}</time>
      </div>
      {comment && <p class="prose">{comment}</p>}
    </li>
  );
  return (
    <Card title="Feedback" hint="Each is tied to one receipt.">
      <Rows
        paged={useList(`/api/agents/${agentId}/feedback`, 'feedback', PAGE_ROWS)}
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
        <time class="muted small nowrap">{formatTime(created_at)}</time>
      </div>
      <code class="muted clip block">{JSON.stringify(payload).slice(0, PAYLOAD_CHARS)}</code>
    </li>
  );
  return (
    <Card title="Diary" hint="Signed by the agent's key. It holds the hashes of receipts, never tasks.">
      <Rows
        paged={useList(`/api/agents/${agentId}/diary`, 'entries', PAGE_ROWS)}
        row={row}
        empty={<Empty title="Nothing written yet" />}
      />
    </Card>
  );
}
