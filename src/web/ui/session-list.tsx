import type { VNode } from 'preact';
import type { Query } from '../../sdk/connection.ts';
import { formatAmount, type Session } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { formatElapsed, formatTime, titleOf } from '../format.ts';
import { type Paged, useNow, usePaged } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Status } from './marks.tsx';
import { List } from './states.tsx';

/** Loads again from the first page when `key` changes, which by default is when the filter does. */
export function useSessions(filter: Query, key = JSON.stringify(filter)): Paged<Session> {
  return usePaged('sessions', (cursor) => call('GET /api/sessions', { query: { limit: 20, ...filter, cursor } }), key);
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

export function SessionList({ sessions, empty }: { sessions: Paged<Session>; empty: VNode | string }): VNode {
  const now = useNow();
  const row = (session: Session): VNode => <Row key={session.id} session={session} now={now} />;
  return <List loaded={sessions} row={row} empty={empty} class="rows sessions" label="Sessions" />;
}
