import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { listAgents } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { createFieldReader, Input, optionsOf, Select } from '../ui/forms.tsx';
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
const OUTCOMES = { succeeded: 'Done', failed: 'Failed', stopped: 'Stopped by you', none: 'Had no task' };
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
  const agents = useLoaded(listAgents).value ?? [];

  function note({ currentTarget }: { currentTarget: HTMLFormElement }): void {
    const read = createFieldReader(currentTarget);
    setTyped({ search: read('search'), status: read('status'), outcome: read('outcome'), agentId: read('agent') });
  }

  const isFiltered = Object.values(filter).some(Boolean);
  return (
    <Card title="Sessions">
      <form class="halves" onInput={note} onSubmit={(event) => event.preventDefault()}>
        <Input label="Search tasks" type="search" name="search" maxLength={200} />
        <Select label="Status" name="status" options={[['', 'Any'], ...Object.entries(STATUSES)]} />
        <Select label="Outcome" name="outcome" options={[['', 'Any'], ...Object.entries(OUTCOMES)]} />
        <Select label="Agent" name="agent" options={[['', 'Any'], ...optionsOf(agents)]} />
      </form>
      <SessionList
        sessions={sessions}
        empty={isFiltered ? <Empty title="No session matches these filters" /> : <NoSessions />}
      />
    </Card>
  );
}
