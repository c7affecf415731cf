import type { Panel, Picker, Picking } from './panel.ts';

/** The picker of date, month, week, time and datetime-local fields. It offers only what `min`, `max` and `step` allow. */
export function createCalendar(
  { make, button, grid, spanning }: Panel,
  { field, set, redraw, close }: Picking,
): Picker {
  const DAY_MS = 86_400_000;
  const { type } = field;
  const hasTime = type === 'time' || type === 'datetime-local';
  const hasSeconds = hasTime && Number(field.step) > 0 && Number(field.step) % 60 !== 0;
  const probe = field.cloneNode() as HTMLInputElement;
  const now = new Date();
  /** Days are held as their first moment in UTC, as fields hold them. */
  const today = dayAt(now.getFullYear(), now.getMonth(), now.getDate());
  let drawnValue = field.value;
  let shown = firstShown();

  const count = (length: number): number[] => Array.from({ length }, (_, index) => index);
  const pad = (number: number): string => String(number).padStart(2, '0');
  const say = (day: Date, options: Intl.DateTimeFormatOptions): string =>
    day.toLocaleDateString(undefined, { ...options, timeZone: 'UTC', calendar: 'gregory' });

  function dayAt(year: number, month: number, day: number): Date {
    return new Date(new Date(0).setUTCFullYear(year, month, day));
  }

  function dayOf(value: string): Date | undefined {
    probe.value = value;
    if (!probe.value) return undefined;
    return probe.valueAsDate ?? new Date(Math.floor(probe.valueAsNumber / DAY_MS) * DAY_MS);
  }

  function firstShown(): Date {
    const [earliest = today, latest = today] = [dayOf(field.min), dayOf(field.max)];
    return dayOf(field.value) ?? (today < earliest ? earliest : new Date(Math.min(today.getTime(), latest.getTime())));
  }

  function isAllowed(value: string): boolean {
    probe.value = value;
    const { rangeUnderflow, rangeOverflow, stepMismatch } = probe.validity;
    return probe.value !== '' && !rangeUnderflow && !rangeOverflow && !stepMismatch;
  }

  /** Returns the earliest allowed value on a day whose time begins with these hours, minutes and seconds. */
  function complete(day: Date, time: number[]): string | undefined {
    if (time.length === (hasSeconds ? 3 : 2)) {
      const value = `${type === 'time' ? '' : `${day.toISOString().slice(0, 10)}T`}${time.map(pad).join(':')}`;
      return isAllowed(value) ? value : undefined;
    }
    for (const next of count(time.length === 0 ? 24 : 60)) {
      const value = complete(day, [...time, next]);
      if (value) return value;
    }
    return undefined;
  }

  /** Keeps as much of a time as is allowed, down to its first `fixed` parts. */
  function nearest(day: Date, time: number[], fixed: number): string | undefined {
    return complete(day, time) ?? (time.length > fixed ? nearest(day, time.slice(0, -1), fixed) : undefined);
  }

  function chosenTime(): number[] {
    const parts = /(\d\d):(\d\d)(?::(\d\d))?/.exec(field.value)?.slice(1, hasSeconds ? 4 : 3) ?? [];
    return parts.map((part) => Number(part ?? 0));
  }

  function valueOn(day: Date): string | undefined {
    if (hasTime) {
      const isOutside = type !== 'time' && (day < (dayOf(field.min) ?? day) || day > (dayOf(field.max) ?? day));
      return isOutside ? undefined : nearest(day, chosenTime(), 0);
    }
    probe.valueAsDate = day;
    const { value } = probe;
    return isAllowed(value) ? value : undefined;
  }

  function choice(text: string, value: string | undefined, name?: string, isChosen = value === field.value) {
    const choose = (): void => {
      set(value ?? '');
      if (!hasTime) close();
    };
    return button(text, choose, { name, isChosen, isDisabled: value === undefined });
  }

  function turn(text: string, name: string, months: number): HTMLElement {
    const target = dayAt(shown.getUTCFullYear(), shown.getUTCMonth() + months, 1);
    const go = (): void => {
      shown = target;
      redraw();
    };
    return button(text, go, { name, isDisabled: target.getUTCFullYear() < 1 || target.getUTCFullYear() > 9999 });
  }

  function drawDays(): HTMLElement {
    const first = dayAt(shown.getUTCFullYear(), shown.getUTCMonth(), 1);
    // Rows begin on Monday, as the weeks of a week field do.
    const monday = first.getTime() - ((first.getUTCDay() + 6) % 7) * DAY_MS;
    const days = count(42).map((index) => new Date(monday + index * DAY_MS));
    const cells = days.map((day) => {
      const cell = choice(String(day.getUTCDate()), valueOn(day), say(day, { dateStyle: 'long' }));
      if (day.getUTCMonth() !== first.getUTCMonth()) cell.className = 'beside';
      return cell;
    });
    return grid(
      7,
      turn('«', 'Previous year', -12),
      turn('‹', 'Previous month', -1),
      spanning(3, make('b', say(first, { month: 'short', year: 'numeric' }))),
      turn('›', 'Next month', 1),
      turn('»', 'Next year', 12),
      ...days.slice(0, 7).map((day) => make('small', say(day, { weekday: 'short' }))),
      ...cells,
      ...drawEnd(7, spanning(3, choice(type === 'week' ? 'This week' : 'Today', valueOn(today), undefined, false))),
    );
  }

  function drawMonths(): HTMLElement {
    const months = count(12).map((month) => dayAt(shown.getUTCFullYear(), month, 1));
    return grid(
      4,
      turn('«', 'Previous year', -12),
      spanning(2, make('b', say(shown, { year: 'numeric' }))),
      turn('»', 'Next year', 12),
      ...months.map((day) =>
        choice(say(day, { month: 'short' }), valueOn(day), say(day, { month: 'long', year: 'numeric' })),
      ),
      ...drawEnd(4),
    );
  }

  function drawTime(): HTMLElement {
    const [day, time] = [type === 'time' ? today : firstShown(), chosenTime()];
    const [earliest = 0] = /\d\d(?=:)/.exec(complete(day, []) ?? '') ?? [];
    const known = time.length > 0 ? time : [Number(earliest), 0];
    const rows = ['Hour', 'Minute', ...(hasSeconds ? ['Second'] : [])].flatMap((name, part) => {
      const cells = count(part === 0 ? 24 : 60).flatMap((number) => {
        const value = nearest(day, [...known.slice(0, part), number, ...time.slice(part + 1)], part + 1);
        return value || part === 0 ? choice(pad(number), value, `${name} ${pad(number)}`, time[part] === number) : [];
      });
      return [spanning(12, make('small', name)), ...cells];
    });
    return Object.assign(grid(12, ...rows, ...(type === 'time' ? drawEnd(12) : [])), { className: 'times' });
  }

  function drawEnd(columns: number, middle?: HTMLElement): HTMLElement[] {
    const clear = choice('Clear', field.required ? undefined : '', undefined, false);
    const width = middle ? 2 : columns / 2;
    clear.style.gridColumn = `1 / span ${width}`;
    return [clear, ...(middle ? [middle] : []), spanning(width, button('Done', close))];
  }

  return {
    draw() {
      if (field.value && field.value !== drawnValue) shown = firstShown();
      drawnValue = field.value;
      if (type === 'month') return [drawMonths()];
      return [...(type === 'time' ? [] : [drawDays()]), ...(hasTime ? [drawTime()] : [])];
    },
  };
}
