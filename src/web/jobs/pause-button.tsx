import type { VNode } from 'preact';
import type { Job } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { Button } from '../ui/buttons.tsx';

export function PauseButton({ job, onChanged }: { job: Job; onChanged(): void }): VNode {
  const handle = connect().getJob(job.id);
  const label = job.paused ? 'Resume' : 'Pause';
  const change = () => (job.paused ? handle.resume() : handle.pause()).then(onChanged);
  return <Button label={label} aria-label={`${label} ${job.name}`} onPress={change} />;
}
