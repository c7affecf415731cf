import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { connect } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { createFieldReader, Options } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { SessionList, useSessions } from '../ui/session-list.tsx';
import { Empty } from '../ui/states.tsx';

const STATUSES = {
  live: 'Live',
  provisioning: 'Starting',
  completed: 'Completed',
  failed: 'Failed',
  killed: 'Cut off',
};
const TYPING_MS = 200;

export function NoSessions(): VNode {
  return (
    <Empty title="You have hired nobody yet">
      <Link href="/hire" class="button">
        Hire an agent
      </Link>
    </Empty>
  );
}

export function SessionsCard(): VNode {
  const [typed, setTyped] = useState<Record<string, string | undefined>>({});
  const [filter, setFilter] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(setFilter, TYPING_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);
  const sessions = useSessions(filter);
  const agents = useLoaded(() => connect().listAgents()).value ?? [];

  function note({ currentTarget }: { currentTarget: HTMLFormElement }): void {
    const read = createFieldReader(currentTarget);
    setTyped({ search: read('search'), status: read('status'), agentId: read('agent') });
  }

  const isFiltered = Object.values(filter).some(Boolean);
  return (
    <Card title="Sessions">
      <form class="filters" onInput={note} onSubmit={(event) => event.preventDefault()}>
        <input type="search" name="search" aria-label="Search tasks" placeholder="Search tasks" maxLength={200} />
        <select name="status" aria-label="Status">
          <option value="">Any status</option>
          <Options pairs={Object.entries(STATUSES)} />
        </select>
        <select name="agent" aria-label="Agent">
          <option value="">Any agent</option>
          <Options pairs={agents.map(({ id, name }) => [id, name])} />
        </select>
      </form>
      <SessionList
        sessions={sessions}
        empty={isFiltered ? <Empty title="No session matches these filters" /> : <NoSessions />}
      />
    </Card>
  );
}
