import type { VNode } from 'preact';
import type { OverseenSession, Report } from '../../protocol/abuse.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { type Paged, useAttempt, usePaged } from '../loading.ts';
import { DangerButton } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Empty, List, Problem } from '../ui/states.tsx';
import { BansCard } from './bans-card.tsx';
import { OverseenRow } from './overseen-session.tsx';

const pageAt = (cursor?: string) => ({ query: { cursor, limit: 20 } });

function ReportsCard({ reports, onChange }: { reports: Paged<Report>; onChange(): void }): VNode {
  const attempt = useAttempt();
  const row = ({ id, text, address, createdAt, session }: Report): VNode => (
    <li key={id} class="stack">
      <div class="row spread">
        <span class="muted small">
          From {address} · {formatTime(createdAt)}
        </span>
        <DangerButton
          label="Close"
          of={`report ${id}`}
          attempt={attempt}
          onConfirm={() => call('DELETE /api/reports/:reportId', { reportId: id }).then(onChange)}
        />
      </div>
      <p class="prose">{text}</p>
      <div class="well">
        <OverseenRow session={session} onChange={onChange} />
      </div>
    </li>
  );
  return (
    <Card title="Reports" hint="From people who watched a session, oldest first. Closing one deletes it.">
      <Problem error={attempt.error} />
      <List loaded={reports} row={row} empty={<Empty title="No report is open" />} />
    </Card>
  );
}

function OpenSessionsCard({ sessions, onChange }: { sessions: Paged<OverseenSession>; onChange(): void }): VNode {
  const row = (session: OverseenSession): VNode => (
    <li key={session.id}>
      <OverseenRow session={session} onChange={onChange} />
    </li>
  );
  const refresh = (
    <button type="button" class="nowrap" onClick={onChange}>
      Refresh
    </button>
  );
  return (
    <Card title="Open sessions" hint="Everyone's. You can kill a private one, but not watch it." aside={refresh}>
      <List loaded={sessions} row={row} empty={<Empty title="No session is open" />} />
    </Card>
  );
}

export function OperatorTab(): VNode {
  const reports = usePaged('reports', (cursor) => call('GET /api/reports', pageAt(cursor)));
  const sessions = usePaged('sessions', (cursor) => call('GET /api/open-sessions', pageAt(cursor)));
  const bans = usePaged('bans', (cursor) => call('GET /api/bans', pageAt(cursor)));
  function reload(): void {
    for (const list of [reports, sessions, bans]) list.reload();
  }
  return (
    <>
      <ReportsCard reports={reports} onChange={reload} />
      <OpenSessionsCard sessions={sessions} onChange={reload} />
      <BansCard bans={bans} onChange={reload} />
    </>
  );
}
