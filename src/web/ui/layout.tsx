import { type ComponentChildren, createContext, Fragment, type VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useTitle } from '../navigation.tsx';
import { List, type ListProps, Problem } from './states.tsx';

interface Titled {
  title: string;
  hint?: ComponentChildren;
  /** This stands opposite the title. */
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHead({ title, hint, aside, crumbs, children }: Titled & { crumbs?: ComponentChildren }): VNode {
  useTitle(title);
  return (
    <div class={crumbs ? 'page-head theater-head' : 'page-head'}>
      <div class={crumbs ? 'grow' : undefined}>
        {crumbs && <p class="crumbs">{crumbs}</p>}
        <h1>{title}</h1>
        {hint && <p class="muted">{hint}</p>}
        {children}
      </div>
      {aside}
    </div>
  );
}

/** A card shows the problems of the buttons inside it, which report them through this context. */
export const CardContext = createContext<((error: unknown) => void) | undefined>(undefined);

export function Card({ title, hint, aside, children }: Titled): VNode {
  const [error, setError] = useState<unknown>();
  const head = useRef<HTMLDivElement>(null);
  // The button that failed may be far down a long list.
  useEffect(() => {
    if (error) head.current?.nextElementSibling?.scrollIntoView({ block: 'center' });
  }, [error]);
  return (
    <section class="card" aria-label={title}>
      <CardContext.Provider value={setError}>
        <div class="card-head" ref={head}>
          <div>
            <h2>{title}</h2>
            {hint && <p class="muted">{hint}</p>}
          </div>
          {aside}
        </div>
        <Problem error={error} />
        {children}
      </CardContext.Provider>
    </section>
  );
}

export function ListCard<Row>({ title, hint, aside, children, ...list }: Titled & ListProps<Row>): VNode {
  return (
    <Card title={title} hint={hint} aside={aside}>
      <List {...list} />
      {children}
    </Card>
  );
}

interface ItemProps {
  name: ComponentChildren;
  /** The details that are there stand on one line under the name. */
  details: unknown[];
  text?: string | null;
  children?: ComponentChildren;
}

/** Shows one row of a list, with its children beside it as buttons or badges. */
export function Item({ name, details, text, children }: ItemProps): VNode {
  return (
    <li class="row wrap">
      <div class="grow wide">
        <strong class="block">{name}</strong>
        <span class="muted small">{details.filter(Boolean).join(' · ')}</span>
        {text && <p class="prose">{text}</p>}
      </div>
      {children}
    </li>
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

/** `share` runs from 0 to 1. */
export function Gauge({ share, label }: { share: number; label: string }): VNode {
  return <progress class={share >= 0.9 ? 'warn' : undefined} value={Math.min(1, share) || 0} aria-label={label} />;
}
