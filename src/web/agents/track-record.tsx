import type { VNode } from 'preact';
import type { Answers } from '../../protocol/api/index.ts';
import type { DiaryEntry } from '../../protocol/proofs.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Item, ListCard } from '../ui/layout.tsx';

type Feedback = Answers['GET /api/agents/:id/feedback']['feedback'][number];

const PAGE_ROWS = 8;
const PAYLOAD_CHARS = 300;

export function FeedbackCard({ agentId }: { agentId: string }): VNode {
  const feedback = usePaged('feedback', (cursor) =>
    call('GET /api/agents/:id/feedback', { id: agentId, query: { cursor, limit: PAGE_ROWS } }),
  );
  const row = ({ score, comment, receiptHash, byOwner, createdAt }: Feedback): VNode => (
    <Item key={receiptHash} name={`${score} of 100`} details={[formatTime(createdAt)]} text={comment}>
      {byOwner && <span class="badge">By its owner, not counted</span>}
    </Item>
  );
  const hint = 'Each is tied to one receipt.';
  return <ListCard title="Feedback" hint={hint} loaded={feedback} row={row} empty="No feedback yet." />;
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
  const hint = "Signed by the agent's key. It holds the hashes of receipts, never tasks.";
  return <ListCard title="Diary" hint={hint} loaded={entries} row={row} empty="Nothing written yet." />;
}
