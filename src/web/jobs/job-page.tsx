import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Job } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { counted, formatTime } from '../format.ts';
import { useInterval, useLoaded } from '../loading.ts';
import { Link, navigate } from '../navigation.tsx';
import { SignInPage } from '../sign-in/sign-in.tsx';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { Card, Facts, PageHead } from '../ui/layout.tsx';
import { Await, NotFound, Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { PauseButton } from './pause-button.tsx';
import { RunsCard } from './runs-card.tsx';
import { describeNextRun, describeRecent, describeSpend, JOBS_HINT } from './wording.ts';

const REFRESH_MS = 2000;

function WorkFacts({ job: { work } }: { job: Job }): VNode {
  const params = Object.entries(work.params ?? {}).map(([name, value]) => `${name}: ${value}`);
  const facts = {
    Task: work.task,
    Playbook: work.savedPlaybook ?? (work.hasPlaybook && 'Its own copy'),
    Rows: work.rows && `${counted(work.rows.count, 'row')} in each run`,
    'Start page': work.startUrl,
    Parameters: params.join(', '),
    Profile: work.profile,
    Secrets: work.storedSecrets?.join(', '),
    'Cap for a run': work.maxSpendUsd && `$${work.maxSpendUsd}`,
  };
  return <Facts facts={facts} />;
}

function JobView({ job, reload, version }: { job: Job; reload(): void; version: number }): VNode {
  const { id, name, paused, cron, timeZone, hookUrl, recent, maxFailures } = job;
  const handle = connect().getJob(id);
  const facts = {
    'Next run': describeNextRun(job),
    Schedule: cron && (
      <>
        <code>{cron}</code> in {timeZone}
      </>
    ),
    Webhook: hookUrl && <code>{hookUrl}</code>,
    '30 days': describeRecent(job),
    Cost: describeSpend(recent),
    'Pauses after': `${counted(maxFailures, 'failure')} in a row`,
  };
  return (
    <div class="stack spacious">
      <PageHead title={name} crumbs={<Link href="/jobs">Jobs</Link>} />
      {paused && (
        <Notice tone={paused.cause === 'asked' ? 'plain' : 'warn'}>
          <span>
            <strong>Paused since {formatTime(paused.at)}.</strong> {paused.reason}
          </span>
        </Notice>
      )}
      <div class="columns">
        <RunsCard id={id} version={version} />
        <div class="stack spacious">
          <Card title="When it runs">
            <Facts facts={facts} />
            <div class="row wrap">
              <Button label="Run now" class="primary" onPress={() => handle.run().then(reload)} />
              <PauseButton job={job} onChanged={reload} />
              <DangerButton label="Delete" of={name} onPress={() => handle.delete().then(() => navigate('/jobs'))} />
            </div>
          </Card>
          <Card title="What it does">
            <WorkFacts job={job} />
          </Card>
        </div>
      </div>
    </div>
  );
}

function OwnJob({ id }: { id: string }): VNode {
  const [version, setVersion] = useState(0);
  const reload = (): void => setVersion((count) => count + 1);
  useInterval(reload, REFRESH_MS);
  const job = useLoaded(() => connect().getJob(id).info(), version);
  return (
    <Await loaded={job} missing={<NotFound title="There is no such job" />}>
      {(value) => <JobView job={value} reload={reload} version={version} />}
    </Await>
  );
}

export function JobPage({ id }: { id: string }): VNode {
  return useVisitor().account ? <OwnJob id={id} /> : <SignInPage title="Jobs" hint={JOBS_HINT} />;
}
