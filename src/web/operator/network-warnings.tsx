import type { VNode } from 'preact';
import { call } from '../api.ts';
import { useInterval, useLoaded } from '../loading.ts';
import { Notice } from '../ui/states.tsx';

const REFRESH_MS = 15_000;

/** Tells the owner of a payment network that cannot settle, or soon will not. */
export function NetworkWarnings(): VNode {
  const loaded = useLoaded(() => call('GET /api/ledger/warnings'));
  useInterval(() => document.hidden || loaded.reload(), REFRESH_MS);
  return (
    <>
      {loaded.value?.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
    </>
  );
}
