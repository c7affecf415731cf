import { invalidField, messageOf } from '../../base/errors.ts';

export interface Timetable {
  /** The first time after this one, or null if there is none. */
  next(after: Date): Date | null;
  /** The newest time that is not after this one. */
  latest(until: Date): Date | null;
}

/**
 * A line that names its hours runs once in an hour that is repeated, and at the end of one that is skipped. A line
 * with `*` or a step keeps its pace in real time.
 */
export async function openTimetable(cron: string, timezone: string): Promise<Timetable> {
  // The library would take a line with a colon for a single date.
  if (!/^[\w\s*,/#?+@-]+$/.test(cron)) throw badLine('It has a character that no cron line has.');
  const { Cron } = await import('croner');
  try {
    const times = new Cron(cron, { timezone, mode: '5-or-6-parts', fixedTimeRule: 'no-wildcard' });
    const nextSecond = (time: Date): Date => new Date((Math.floor(time.getTime() / 1000) + 1) * 1000);
    return {
      next: (after) => times.nextRun(after),
      latest: (until) => times.previousRuns(1, nextSecond(until))[0] ?? null,
    };
  } catch (error) {
    throw badLine(messageOf(error).replace(/^CronPattern: /, ''));
  }
}

/** Throws `invalid_request` unless the line is well formed and has a time to come. */
export async function requireNextTime(cron: string, timeZone: string, now: Date): Promise<Date> {
  const next = (await openTimetable(cron, timeZone)).next(now);
  if (next) return next;
  throw invalidField('cron', 'names a day that never comes, such as 30 February.');
}

function badLine(problem: string): Error {
  return invalidField('cron', `must be minute, hour, day, month and weekday, such as "30 2 * * MON-FRI". ${problem}`);
}
