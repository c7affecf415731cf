import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Check, Input, type ReadField, Select } from '../ui/forms.tsx';

const REPEATS = {
  daily: 'Every day',
  weekdays: 'Monday to Friday',
  hourly: 'Every hour',
  cron: 'By a cron line',
  never: 'Only when started',
};

export function readCron(read: ReadField): string | undefined {
  const [hour, minute] = (read('time') ?? '').split(':').map(Number);
  const lines: Record<string, string | undefined> = {
    daily: `${minute} ${hour} * * *`,
    weekdays: `${minute} ${hour} * * MON-FRI`,
    hourly: '0 * * * *',
    cron: read('cron'),
  };
  return lines[read('repeat') ?? ''];
}

export function ScheduleFields(): VNode {
  const [repeat, setRepeat] = useState('daily');
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([ownZone, 'UTC', ...Intl.supportedValuesOf('timeZone')])];
  return (
    <>
      <div class="thirds">
        <Select label="Runs" name="repeat" value={repeat} options={Object.entries(REPEATS)} onChange={setRepeat} />
        {['daily', 'weekdays'].includes(repeat) && (
          <Input label="At" name="time" type="time" required defaultValue="02:30" />
        )}
        {repeat === 'cron' && <Input label="Cron line" name="cron" required placeholder="30 2 * * MON-FRI" />}
        {repeat !== 'never' && (
          <Select key="zone" label="Time zone" name="timeZone" options={zones.map((zone) => [zone, zone])} />
        )}
      </div>
      <Check name="hook" label="Let a signed webhook start it" />
    </>
  );
}
