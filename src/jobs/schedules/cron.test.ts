import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openTimetable, requireNextTime } from './cron.ts';

async function timesAfter(cron, zone, from, count) {
  const timetable = await openTimetable(cron, zone);
  let time = new Date(from);
  return Array.from({ length: count }, () => {
    time = timetable.next(time);
    return time.toISOString().slice(5, 16);
  });
}

test.each([
  ['a skipped hour runs at its end', '30 2 * * *', '2027-03-14T05:00Z', ['03-14T07:00', '03-15T06:30']],
  ['a repeated hour runs once', '30 1 * * *', '2027-11-07T04:00Z', ['11-07T05:30', '11-08T06:30']],
  ['also when asked in its second pass', '30 1 * * *', '2027-11-07T06:10Z', ['11-08T06:30']],
  ['and in a list of hours', '30 1,13 * * *', '2027-11-07T04:00Z', ['11-07T05:30', '11-07T18:30']],
  ['an hourly line keeps its pace', '0 * * * *', '2027-11-07T04:30Z', ['11-07T05:00', '11-07T06:00', '11-07T07:00']],
  ['a nickname', '@daily', '2027-01-01T12:00Z', ['01-02T05:00']],
])('in New York, %s', async (_, cron, from, expected) => {
  expect(await timesAfter(cron, 'America/New_York', from, expected.length)).toEqual(expected);
});

test('a daily line runs once on each local day around a change of the clocks', async () => {
  const changes = [
    ['America/New_York', '2027-03-14', '2027-11-07'],
    ['Europe/Paris', '2027-03-28', '2027-10-31'],
    ['America/Santiago', '2027-04-04', '2027-09-05'],
    ['Australia/Lord_Howe', '2027-04-04', '2027-10-03'],
  ].flatMap(([zone, ...days]) => days.map((day) => [zone, day]));
  const lines = [fc.constantFrom(...changes), fc.constantFrom(23, 0, 1, 2, 3), fc.nat(59)];
  const property = fc.asyncProperty(...lines, async ([timeZone, day], hour, minute) => {
    const timetable = await openTimetable(`${minute} ${hour} * * *`, timeZone);
    const days = [];
    for (let time = new Date(Date.parse(day) - 3 * 86_400_000); days.length < 6; ) {
      time = timetable.next(time);
      expect(timetable.latest(new Date(time.getTime() + 3_600_000))).toEqual(time);
      days.push(Date.parse(time.toLocaleDateString('en-CA', { timeZone })) / 86_400_000);
    }
    expect(days).toEqual(days.map((_, index) => days[0] + index));
  });
  await fc.assert(property, { seed: 19, numRuns: 100 });
});

test.each([
  ['every night', 'must be minute, hour'],
  ['61 * * * *', 'must be minute, hour'],
  ['* * * *', 'must be minute, hour'],
  ['2030-01-01T00:00:00', 'a character that no cron line has'],
  ['0 0 30 2 *', 'never comes'],
])('"%s" is refused', (cron, message) => expect(requireNextTime(cron, 'UTC', new Date())).rejects.toThrow(message));
