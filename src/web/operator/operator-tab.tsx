import type { VNode } from 'preact';
import type { Ban, OverseenSession, Report } from '../../protocol/abuse.ts';
import { send } from '../api.ts';
import { formatTime } from '../format.ts';
import { type Paged, useAttempt, useList } from '../loading.ts';
import { DangerButton } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Await, Empty, Pager, Problem } from '../ui/states.tsx';
import { BansCard } from './bans-card.tsx';
import { OverseenRow } from './overseen-session.tsx';

const PAGE_ROWS = 20;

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
          onConfirm={() => send('DELETE', `/api/reports/${id}`).then(onChange)}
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
      <Await loaded={reports}>
        {(rows) => (rows.length > 0 ? <ul class="rows">{rows.map(row)}</ul> : <Empty title="No report is open" />)}
      </Await>
      <Pager paged={reports} />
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
      <Await loaded={sessions}>
        {(rows) => (rows.length > 0 ? <ul class="rows">{rows.map(row)}</ul> : <Empty title="No session is open" />)}
      </Await>
      <Pager paged={sessions} />
    </Card>
  );
}

export function OperatorTab(): VNode {
  const reports = useList<Report>('/api/reports', 'reports', PAGE_ROWS);
  const sessions = useList<OverseenSession>('/api/open-sessions', 'sessions', PAGE_ROWS);
  const bans = useList<Ban>('/api/bans', 'bans', PAGE_ROWS);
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
