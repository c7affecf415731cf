import { HIRE_FLAGS } from './hire-flags.ts';
import type { Flags } from './invocation.ts';

export const SCHEDULE_FLAGS = {
  cron: { value: 'LINE', help: 'when it runs, such as "30 2 * * MON-FRI"' },
  timeZone: { value: 'ZONE', help: "the cron line's time zone, such as Europe/Paris (default: UTC)" },
  hook: { help: 'also start a run on a signed webhook, and print its secret' },
  savedPlaybook: { value: 'NAME', help: "one of the account's playbooks, which each run reads anew" },
  each: { value: 'FILE', help: 'each run enters every row of this CSV or XLSX file, as it is now' },
  sheet: { value: 'NAME', help: "with --each, the workbook's sheet" },
  ignoreColumn: { value: 'NAME', repeatable: true, help: 'with --each, a column that is meant for no parameter' },
  parallel: { value: 'N', help: 'with --each, how many computers work at once (default: 1)' },
  maxLate: { value: 'SECONDS', help: 'a run that cannot start within this time is missed (default: 300)' },
  maxFailures: { value: 'N', help: 'pause after this many failed runs in a row (default: 3)' },
} satisfies Flags;

// A job is refused the rest of a hire, with the reason, so `--help` does not offer it.
const { keepAlive: _alive, queueTimeout: _queue, secretsFile: _secrets, timeZone, ...UNATTENDED_FLAGS } = HIRE_FLAGS;

export const JOB_FLAGS = {
  ...SCHEDULE_FLAGS,
  ...UNATTENDED_FLAGS,
  maxSpend: { value: 'USD', help: 'the most that one run may cost' },
  browserTimeZone: timeZone,
} satisfies Flags;
