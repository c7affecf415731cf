import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../base/errors.ts';
import type { Evidence, Failure, SessionHandle } from '../../sdk/index.ts';
import { Notice } from '../ui/states.tsx';

interface Loaded {
  evidence?: Evidence | undefined;
  pictureUrl?: string | undefined;
  problem?: string;
}

function useEvidence(session: SessionHandle, failure: Failure): Loaded {
  const [loaded, setLoaded] = useState<Loaded>({});
  useEffect(() => {
    const over = new AbortController();
    const { signal } = over;
    async function load(): Promise<void> {
      const evidence = await session.evidence(failure, { signal });
      setLoaded({ evidence });
      if (!evidence?.picture) return;
      const type = evidence.picture.endsWith('.png') ? 'image/png' : 'image/jpeg';
      const pictureUrl = URL.createObjectURL(
        new Blob([await session.readFile(evidence.picture, { signal })], { type }),
      );
      signal.addEventListener('abort', () => URL.revokeObjectURL(pictureUrl));
      setLoaded({ evidence, pictureUrl });
    }
    load().catch((error: unknown) => signal.aborted || setLoaded((known) => ({ ...known, problem: messageOf(error) })));
    return () => over.abort();
  }, [session, failure.evidence]);
  return loaded;
}

function describeRequest({ method, url, status, error }: Evidence['requests'][number]): string {
  return `${method} ${url} (${error ?? (status ? `status ${status}` : 'no answer')})`;
}

function Lines({ title, lines }: { title: string; lines: string[] }): VNode | null {
  if (lines.length === 0) return null;
  return (
    <div>
      <strong>{title}</strong>
      <pre>{lines.join('\n')}</pre>
    </div>
  );
}

/** What the page showed when a step failed. Only the hirer can fetch it. */
export function FailureEvidence({ session, failure }: { session: SessionHandle; failure: Failure }): VNode {
  const { evidence, pictureUrl, problem } = useEvidence(session, failure);
  return (
    <div class="stack evidence">
      {pictureUrl && (
        <a href={pictureUrl} target="_blank" rel="noreferrer">
          <img src={pictureUrl} alt={`The page when step ${failure.step} failed`} />
        </a>
      )}
      <Lines title="Alerts on the page" lines={evidence?.alerts.map(({ text }) => text) ?? []} />
      <Lines title="Failed requests" lines={evidence?.requests.map(describeRequest) ?? []} />
      <Lines title="Console errors" lines={evidence?.console.map(({ text }) => text) ?? []} />
      {evidence?.text && (
        <details>
          <summary>The page's text</summary>
          <pre>{evidence.text}</pre>
        </details>
      )}
      {problem && <Notice tone="warn">What the page showed cannot be loaded. {problem}</Notice>}
    </div>
  );
}
