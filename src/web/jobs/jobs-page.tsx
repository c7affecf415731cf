import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Job } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { useInterval, useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { SignInPage } from '../sign-in/sign-in.tsx';
import { Button } from '../ui/buttons.tsx';
import { Item, ListCard, PageHead } from '../ui/layout.tsx';
import { Empty } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { NewJob } from './new-job.tsx';
import { PauseButton } from './pause-button.tsx';
import { describeNextRun, describeRecent, describeSpend, JOBS_HINT, RUN_BADGES } from './wording.ts';

const REFRESH_MS = 5000;

function JobRow({ job, reload }: { job: Job; reload(): void }): VNode {
  const { id, name, paused, lastRun, recent } = job;
  const [text, tone] = lastRun ? RUN_BADGES[lastRun.status] : ['Not run yet', 'plain'];
  const details = [
    !paused && `Next run: ${describeNextRun(job)}`,
    `30 days: ${describeRecent(job)}`,
    describeSpend(recent),
  ];
  const trouble = paused?.cause === 'asked' ? null : paused?.reason;
  const lastProblem = lastRun?.status === 'failed' || lastRun?.status === 'missed' ? lastRun.reason : null;
  return (
    <Item name={<Link href={`/jobs/${id}`}>{name}</Link>} details={details} text={trouble ?? lastProblem}>
      <div class="row">
        {paused && <span class="badge warn">Paused</span>}
        <span class={`badge ${tone}`}>{text}</span>
        <PauseButton job={job} onChanged={reload} />
      </div>
    </Item>
  );
}

function OwnJobs(): VNode {
  const jobs = useLoaded(() => connect().listJobs());
  useInterval(jobs.reload, REFRESH_MS);
  const [isCreating, setCreating] = useState(false);
  const create = !isCreating && <Button label="New job" onPress={() => setCreating(true)} />;
  const empty = (
    <Empty title="No job yet">
      <p>Save a playbook or a task with a time, and it runs by itself.</p>
    </Empty>
  );
  return (
    <div class="stack spacious">
      <PageHead title="Jobs" hint={JOBS_HINT} aside={create} />
      {isCreating && <NewJob onSaved={jobs.reload} onClose={() => setCreating(false)} />}
      <ListCard
        title="Your jobs"
        aside={<Link href="/dashboard/notifications">Be told of failures</Link>}
        loaded={jobs}
        row={(job) => <JobRow key={job.id} job={job} reload={jobs.reload} />}
        empty={empty}
      />
    </div>
  );
}

export function JobsPage(): VNode {
  return useVisitor().account ? <OwnJobs /> : <SignInPage title="Jobs" hint={JOBS_HINT} />;
}
