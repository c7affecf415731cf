import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

export interface Bar {
  /** The day is a UTC date, such as 2026-01-31. */
  day: string;
  amount: bigint;
}

const formatDay = (day: string): string =>
  new Date(day).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** Draws one bar for each day, under the total. Pointing at a bar, or using the arrow keys, shows its own amount. */
export function Chart({ label, bars, format }: { label: string; bars: Bar[]; format(amount: bigint): string }): VNode {
  const [index, setIndex] = useState<number>();
  const highest = Math.max(...bars.map(({ amount }) => Number(amount)));
  const total = bars.reduce((sum, { amount }) => sum + amount, 0n);
  const pointed = bars[index ?? -1];
  const last = bars.length - 1;
  const spoken = pointed ?? bars[last];

  function step(event: KeyboardEvent): void {
    const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (change) setIndex(Math.max(0, Math.min(last, (index ?? last) + change)));
  }

  return (
    <div class="chart">
      <p>
        <span class="figure">{format(pointed?.amount ?? total)}</span>
        <span class="muted small block">{pointed ? `on ${formatDay(pointed.day)}` : `in ${bars.length} days`}</span>
      </p>
      <div
        class="bars"
        role="slider"
        tabIndex={0}
        aria-label={`${label} by day`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={index ?? last}
        aria-valuetext={spoken && `${formatDay(spoken.day)}: ${format(spoken.amount)}`}
        onKeyDown={step}
        onBlur={() => setIndex(undefined)}
        onPointerLeave={() => setIndex(undefined)}
      >
        {bars.map(({ day, amount }, each) => (
          <span key={day} class={each === index ? 'pointed' : undefined} onPointerEnter={() => setIndex(each)}>
            {amount > 0n && <i style={{ height: `${(Number(amount) / highest) * 100}%` }} />}
          </span>
        ))}
      </div>
      <div class="row spread muted small">
        <span>{bars[0] && formatDay(bars[0].day)}</span>
        <span>Today</span>
      </div>
    </div>
  );
}
