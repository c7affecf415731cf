import type { VNode } from 'preact';
import { formatAmount, type Session } from '../../sdk/index.ts';
import { get } from '../api.ts';
import { formatElapsed, formatTime, titleOf } from '../format.ts';
import { type Paged, useNow, usePaged } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Status } from './marks.tsx';
import { Await, Pager } from './states.tsx';

export function useSessions(filter: Record<string, string | number | undefined>): Paged<Session> {
  return usePaged(async (cursor) => {
    const page = await get<{ sessions: Session[]; next?: string }>('/api/sessions', { limit: 20, ...filter, cursor });
    return { rows: page.sessions, next: page.next };
  }, JSON.stringify(filter));
}

function Row({ session, now }: { session: Session; now: number }): VNode {
  const { charged, currency, testMoney } = session;
  return (
    <li>
      <Link href={`/live/${session.id}`} class="session-row">
        <span class="session-task">{titleOf(session).slice(0, 300)}</span>
        <Status session={session} />
        <span class="session-facts">
          <span class="session-agent">{session.agent.name}</span>
          <time dateTime={session.createdAt}>{formatTime(session.createdAt)}</time>
          <span class="session-time">{formatElapsed(session, now)}</span>
          <span>{currency ? formatAmount(charged, currency, testMoney) : 'No charge'}</span>
        </span>
      </Link>
    </li>
  );
}

export function SessionList({ sessions, empty }: { sessions: Paged<Session>; empty: VNode }): VNode {
  const now = useNow();
  return (
    <Await loaded={sessions}>
      {(rows) =>
        rows.length === 0 ? (
          empty
        ) : (
          <>
            <ul class="rows sessions" aria-label="Sessions">
              {rows.map((session) => (
                <Row key={session.id} session={session} now={now} />
              ))}
            </ul>
            <Pager paged={sessions} />
          </>
        )
      }
    </Await>
  );
}
