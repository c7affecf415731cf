import type { ComponentChildren, VNode } from 'preact';
import { messageOf } from '../../base/errors.ts';
import { codeOf } from '../api.ts';
import type { Loaded, Paged } from '../loading.ts';
import { Link, useTitle } from '../navigation.tsx';

export type Tone = 'plain' | 'good' | 'warn' | 'bad';

const ROLES = { plain: undefined, good: 'status', warn: 'status', bad: 'alert' } as const;

export function Notice({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={ROLES[tone]}>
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

interface AwaitProps<Value> {
  loaded: Loaded<Value>;
  /** This is shown in place of the error when the server has no such thing. */
  missing?: VNode;
  children: (value: Value) => ComponentChildren;
}

/** Shows what was loaded, or that it is coming, or why it is not. */
export function Await<Value>({ loaded: { value, error, reload }, missing, children }: AwaitProps<Value>): VNode {
  if (missing && codeOf(error) === 'not_found') return missing;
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

export interface ListProps<Row> {
  loaded: Loaded<Row[]> | Paged<Row>;
  /** Returns an `<li>`. */
  row(row: Row): VNode;
  empty?: ComponentChildren;
  class?: string;
  label?: string;
}

export function List<Row>({ loaded, row, empty, label, class: kind = 'rows' }: ListProps<Row>): VNode {
  const list = (rows: Row[]): VNode => (
    <ul class={kind} aria-label={label}>
      {rows.map(row)}
    </ul>
  );
  const nothing = typeof empty === 'string' ? <p class="muted">{empty}</p> : empty;
  return (
    <>
      <Await loaded={loaded}>{(rows) => (rows.length > 0 ? list(rows) : nothing)}</Await>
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

export function NotFound({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  useTitle(title);
  return (
    <div class="empty tall">
      <h1>{title}</h1>
      <p>{children ?? 'The link may be cut short, or out of date.'}</p>
      <Link href="/live" class="button">
        See what is live
      </Link>
    </div>
  );
}

function Pager({ paged }: { paged: Paged<unknown> }): VNode | null {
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
