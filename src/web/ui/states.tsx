import type { ComponentChildren, VNode } from 'preact';
import { messageOf } from '../../base/errors.ts';
import type { Loaded, Paged } from '../loading.ts';
import { Link, useTitle } from '../navigation.tsx';

export type Tone = 'plain' | 'good' | 'warn' | 'bad';

export function Notice({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <div
      class={`notice ${tone}`}
      role={{ plain: undefined, good: 'status', warn: 'status', bad: 'alert' }[tone] as 'alert'}
    >
      {children}
    </div>
  );
}

export function Problem({ error }: { error: unknown }): VNode | null {
  return error ? <Notice tone="bad">{messageOf(error)}</Notice> : null;
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Shows what was loaded, or that it is coming, or why it is not. */
export function Await<Value>({
  loaded,
  children,
}: {
  loaded: Loaded<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  const { value, error, reload } = loaded;
  return (
    <>
      {Boolean(error) && (
        <Notice tone="bad">
          <span>{messageOf(error)}</span>
          <button type="button" onClick={reload}>
            Try again
          </button>
        </Notice>
      )}
      {value === undefined ? !error && <Loading /> : children(value)}
    </>
  );
}

interface ListProps<Row> {
  loaded: Loaded<Row[]> | Paged<Row>;
  /** Returns an `<li>`. */
  row(row: Row): VNode;
  empty: VNode;
}

export function List<Row>({ loaded, row, empty }: ListProps<Row>): VNode {
  return (
    <>
      <Await loaded={loaded}>{(rows) => (rows.length > 0 ? <ul class="rows">{rows.map(row)}</ul> : empty)}</Await>
      {'number' in loaded && <Pager paged={loaded} />}
    </>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function NotFound({ what, children }: { what: string; children?: ComponentChildren }): VNode {
  useTitle('Not found');
  return (
    <div class="empty tall">
      <h1>There is no such {what}</h1>
      <p>{children ?? 'The link may be cut short, or out of date.'}</p>
      <Link href="/live" class="button">
        See what is live
      </Link>
    </div>
  );
}

export function Pager({ paged }: { paged: Paged<unknown> }): VNode | null {
  if (!paged.older && !paged.newer) return null;
  return (
    <div class="row spread pager">
      <span class="muted">Page {paged.number}</span>
      <div class="row">
        <button type="button" disabled={!paged.newer} onClick={paged.newer}>
          Previous
        </button>
        <button type="button" disabled={!paged.older} onClick={paged.older}>
          Next
        </button>
      </div>
    </div>
  );
}
