import { type ComponentChildren, Fragment, type VNode } from 'preact';
import { useTitle } from '../navigation.tsx';

interface Titled {
  title: string;
  hint?: ComponentChildren;
  /** Stands opposite the title. */
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHead({ title, hint, aside }: Titled): VNode {
  useTitle(title);
  return (
    <div class="page-head">
      <div>
        <h1>{title}</h1>
        {hint && <p class="muted">{hint}</p>}
      </div>
      {aside}
    </div>
  );
}

export function Card({ title, hint, aside, children }: Titled): VNode {
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <div>
          <h2>{title}</h2>
          {hint && <p class="muted">{hint}</p>}
        </div>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** Leaves out the facts that are not there. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, fact]) => fact)
        .map(([name, fact]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

/** A bar that is `share` full, from 0 to 1. */
export function Gauge({ share, label }: { share: number; label: string }): VNode {
  return <progress class={share >= 0.9 ? 'warn' : undefined} value={Math.min(1, share) || 0} aria-label={label} />;
}
