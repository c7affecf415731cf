import type { VNode } from 'preact';
import type { Answers } from '../../protocol/api/index.ts';
import type { DiaryEntry } from '../../protocol/proofs.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Card } from '../ui/layout.tsx';
import { Empty, List } from '../ui/states.tsx';

type Feedback = Answers['GET /api/agents/:id/feedback']['feedback'][number];

const PAGE_ROWS = 8;
const PAYLOAD_CHARS = 300;

export function FeedbackCard({ agentId }: { agentId: string }): VNode {
  const feedback = usePaged('feedback', (cursor) =>
    call('GET /api/agents/:id/feedback', { id: agentId, query: { cursor, limit: PAGE_ROWS } }),
  );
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
      <List loaded={feedback} row={row} empty={<Empty title="No feedback yet" />} />
    </Card>
  );
}

export function DiaryCard({ agentId }: { agentId: string }): VNode {
  const entries = usePaged('entries', (cursor) =>
    call('GET /api/agents/:id/diary', { id: agentId, query: { cursor, limit: PAGE_ROWS } }),
  );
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
      <List loaded={entries} row={row} empty={<Empty title="Nothing written yet" />} />
    </Card>
  );
}
