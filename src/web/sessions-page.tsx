import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeCost } from '../sdk/index.ts';
import { connect, messageOf, useLoaded } from './api.ts';
import { Link, useTitle } from './navigation.tsx';
import { driverOf, Notice, Status, titleOf } from './parts.tsx';

export function SessionsPage(): VNode {
  useTitle('Sessions');
  const [cursor, setCursor] = useState<string>();
  const { value, error } = useLoaded(() => connect().listSessions({ cursor }), cursor);
  return (
    <div class="narrow">
      <h1>Sessions</h1>
      {Boolean(error) && <Notice tone="bad">{messageOf(error)}</Notice>}
      {value?.sessions.length === 0 && (
        <p class="card muted">
          There are none yet. <Link href="/hire">Hire an agent</Link> to start one.
        </p>
      )}
      <ul class="sessions">
        {value?.sessions.map((session) => (
          <li key={session.id} class="card">
            <Link href={`/live/${session.id}`}>{titleOf(session)}</Link>
            <Status status={session.status} />
            <span class="muted">
              {new Date(session.createdAt).toLocaleString()} · {driverOf(session)} · {describeCost(session)}
            </span>
          </li>
        ))}
      </ul>
      <div class="row">
        {cursor && (
          <button type="button" onClick={() => setCursor(undefined)}>
            Newest
          </button>
        )}
        {value?.next && (
          <button type="button" onClick={() => setCursor(value.next)}>
            Older
          </button>
        )}
      </div>
    </div>
  );
}
