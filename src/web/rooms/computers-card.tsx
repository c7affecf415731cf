import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { describeCost, type Room, type Session } from '../../sdk/index.ts';
import { formatTime } from '../format.ts';
import { Link } from '../navigation.tsx';
import { useViewerEvent } from '../ui/elements.tsx';
import { ListCard } from '../ui/layout.tsx';
import { useSessions } from '../ui/session-list.tsx';
import { useVisitor } from '../visitor.ts';

export function ComputersCard({ room }: { room: Room }): VNode {
  const { wallet } = useVisitor();
  // The viewer on this page hears of each payment, which keeps the live computer's cost current.
  const [viewed, setViewed] = useState<Session>();
  useViewerEvent('session:state', ({ session }) => setViewed(session));
  useEffect(wallet.reload, [room.sessionId, viewed?.charged]);
  const paged = useSessions({ roomId: room.id, limit: 5 }, String(room.sessionId));
  const row = (session: Session): VNode => (
    <li key={session.id} class="row spread wrap">
      <Link href={`/live/${session.id}`}>{formatTime(session.createdAt)}</Link>
      {session.id === room.sessionId && <span class="badge live">Live</span>}
      <span class="muted small">{describeCost(session.id === viewed?.id && !session.endedAt ? viewed : session)}</span>
    </li>
  );
  const hint = 'Each has its steps, recording and receipt.';
  return <ListCard title="Computers" hint={hint} loaded={paged} row={row} empty="None has been needed yet." />;
}
