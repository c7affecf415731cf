import type { VNode } from 'preact';
import type { OverseenSession, Report } from '../../protocol/abuse.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { ListCard } from '../ui/layout.tsx';
import { BansCard } from './bans-card.tsx';
import { OverseenRow } from './overseen-session.tsx';

const pageAt = (cursor?: string) => ({ query: { cursor, limit: 20 } });

export function OperatorTab(): VNode {
  const reports = usePaged('reports', (cursor) => call('GET /api/reports', pageAt(cursor)));
  const sessions = usePaged('sessions', (cursor) => call('GET /api/open-sessions', pageAt(cursor)));
  const bans = usePaged('bans', (cursor) => call('GET /api/bans', pageAt(cursor)));
  function reload(): void {
    for (const list of [reports, sessions, bans]) list.reload();
  }
  const close = (reportId: string) => call('DELETE /api/reports/:reportId', { reportId }).then(reload);
  const reportRow = ({ id, text, address, createdAt, session }: Report): VNode => (
    <li key={id} class="stack">
      <div class="row spread">
        <span class="muted small">
          From {address} · {formatTime(createdAt)}
        </span>
        <DangerButton label="Close" of={`report ${id}`} onPress={() => close(id)} />
      </div>
      <p class="prose">{text}</p>
      <div class="well">
        <OverseenRow session={session} onChange={reload} />
      </div>
    </li>
  );
  const sessionRow = (session: OverseenSession): VNode => (
    <li key={session.id}>
      <OverseenRow session={session} onChange={reload} />
    </li>
  );
  return (
    <>
      <ListCard
        title="Reports"
        hint="From people who watched a session, oldest first. Closing one deletes it."
        loaded={reports}
        row={reportRow}
        empty="No report is open."
      />
      <ListCard
        title="Open sessions"
        hint="Everyone's. You can kill a private one, but not watch it."
        aside={<Button label="Refresh" class="nowrap" onPress={reload} />}
        loaded={sessions}
        row={sessionRow}
        empty="No session is open."
      />
      <BansCard bans={bans} onChange={reload} />
    </>
  );
}
