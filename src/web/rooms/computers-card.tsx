import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ViewState } from '../../embed/index.ts';
import { describeCost, type Room, type Session } from '../../sdk/index.ts';
import { get } from '../api.ts';
import { formatTime } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Card } from '../ui/layout.tsx';
import { Await, Pager } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';

/** The computer as the viewer on this page last heard of it, which keeps its cost current. */
function useViewed(): Session | undefined {
  const [viewed, setViewed] = useState<Session>();
  useEffect(() => {
    const closing = new AbortController();
    const onState = ({ detail }: CustomEvent<ViewState>): void => setViewed(detail.session);
    document.addEventListener('session:state', onState, closing);
    return () => closing.abort();
  }, []);
  return viewed;
}

export function ComputersCard({ room }: { room: Room }): VNode {
  const { wallet } = useVisitor();
  const viewed = useViewed();
  useEffect(wallet.reload, [room.sessionId, viewed?.charged]);
  const paged = usePaged(async (cursor) => {
    const page = await get<{ sessions: Session[]; next?: string }>('/api/sessions', {
      roomId: room.id,
      limit: 5,
      cursor,
    });
    return { rows: page.sessions, next: page.next };
  }, String(room.sessionId));
  const row = (session: Session): VNode => (
    <li key={session.id} class="row spread wrap">
      <Link href={`/live/${session.id}`}>{formatTime(session.createdAt)}</Link>
      {session.id === room.sessionId && <span class="badge live">Live</span>}
      <span class="muted small">{describeCost(session.id === viewed?.id && !session.endedAt ? viewed : session)}</span>
    </li>
  );
  const empty = <p class="muted">None has been needed yet.</p>;
  return (
    <Card title="Computers" hint="Each has its steps, recording and receipt.">
      <Await loaded={paged}>{(list) => (list.length > 0 ? <ul class="rows">{list.map(row)}</ul> : empty)}</Await>
      <Pager paged={paged} />
    </Card>
  );
}
